//go:build linux

package main

import (
	"slices"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

func TestOnlyTheRightZonePasses(t *testing.T) {
	all := entries(20)
	s := site{Server: bindtest.StartWith(t, bindtest.Config{Zones: []bindtest.Zone{
		{Name: sharedZone, Text: zoneText(all) + marksText(sharedZone, all)},
		{Name: exclusiveZone, Text: "host-0 60 A 10.0.0.0"},
	}})}
	if err := attempt(func() { s.expectZone(sharedZone, all, len(all)) }); err != nil {
		t.Fatal(err)
	}
	moved := slices.Clone(all)
	moved[0].value = address(0)
	for name, wrong := range map[string]struct {
		zone   record.Name
		all    []entry
		claims int
	}{
		"another value":  {zone: sharedZone, all: moved, claims: 20},
		"a missing set":  {zone: sharedZone, all: entries(21), claims: 20},
		"a further set":  {zone: sharedZone, all: entries(19), claims: 20},
		"a missing mark": {zone: sharedZone, all: all, claims: 21},
		"another TTL":    {zone: exclusiveZone, all: entries(1)},
	} {
		if attempt(func() { s.expectZone(wrong.zone, wrong.all, wrong.claims) }) == nil {
			t.Errorf("a zone with %s passed", name)
		}
	}
}
