package providertest_test

import (
	"errors"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

const zone record.Name = "example.test"

func TestConformance(t *testing.T) {
	for name, budget := range map[string]int{"one edit a call": 0, "small batches": 4, "one batch": 10000} {
		t.Run(name, func(t *testing.T) {
			memory := providertest.NewMemory(provider.Limits{Batch: provider.Batch{Budget: budget}}, zone)
			memory.Put(zone, record.Set{Name: "odd." + zone, Type: "HINFO", TTL: 60, Values: []string{"a b"}, Opaque: true})
			providertest.Run(t, providertest.Harness{Provider: memory, Zone: zone, MissingZone: "missing.test"})
		})
	}
}

func TestConformanceOfAProviderThatJoinsText(t *testing.T) {
	memory := providertest.NewMemory(provider.Limits{Types: record.Types(), Batch: provider.Batch{Budget: 100}}, zone)
	providertest.Run(t, providertest.Harness{Provider: memory, Zone: zone, SkipBulk: true})
}

func TestMemoryIsStrict(t *testing.T) {
	set := func(label record.Name, typ record.Type, ttl uint32, value string) *record.Set {
		return &record.Set{Name: label + "." + zone, Type: typ, TTL: ttl, Values: []string{value}}
	}
	a, b, alias := set("a", record.A, 60, "192.0.2.1"), set("b", record.A, 60, "192.0.2.1"), set("a", record.CNAME, 60, "example.net.")
	for name, test := range map[string]struct {
		edits []provider.Edit
		want  error
	}{
		"delete, then create": {[]provider.Edit{{Before: a}, {After: alias}}, nil},
		"create, then delete": {[]provider.Edit{{After: alias}, {Before: a}}, provider.ErrRefused},
		"named twice":         {[]provider.Edit{{Before: a}, {After: a}}, provider.ErrRefused},
		"over budget":         {[]provider.Edit{{Before: a}, {After: alias}, {After: b}}, provider.ErrRefused},
		"below the least TTL": {[]provider.Edit{{After: set("b", record.A, 1, "192.0.2.1")}}, provider.ErrRefused},
		"another TTL is live": {[]provider.Edit{{After: b}, {Before: set("a", record.A, 61, "192.0.2.1")}}, provider.ErrStale},
	} {
		memory := providertest.NewMemory(provider.Limits{MinTTL: 60, Batch: provider.Batch{Budget: 2}})
		memory.Put(zone, *a)
		err := memory.Write(t.Context(), zone, test.edits)
		if live := memory.Sets(zone); !errors.Is(err, test.want) || len(live) != 1 || live[0].Same(a) != (err != nil) {
			t.Errorf("%s: got %v and the zone %v; want %v", name, err, live, test.want)
		}
	}
}
