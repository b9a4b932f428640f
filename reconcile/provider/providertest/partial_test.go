package providertest_test

import (
	"context"
	"reflect"
	"slices"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

// partial makes its partial reads from whole ones.
type partial struct{ *providertest.Memory }

func (p partial) ReadNames(ctx context.Context, zone record.Name, names []record.Name) ([]record.Set, error) {
	sets, err := p.Read(ctx, zone)
	return slices.DeleteFunc(sets, func(set record.Set) bool { return !slices.Contains(names, set.Name) }), err
}

func (p partial) ReadChanges(ctx context.Context, zone record.Name, _ string, known func(record.Name) []record.Set) (provider.Changes, error) {
	version, err := p.Version(ctx, zone)
	if err != nil {
		return provider.Changes{}, err
	}
	live := map[record.Name][]record.Set{}
	for _, edit := range slices.Concat(p.Writes()...) {
		live[edit.Key().Name] = nil
	}
	for _, set := range p.Sets(zone) {
		live[set.Name] = append(live[set.Name], set)
	}
	changes := provider.Changes{Version: version}
	for name, sets := range live {
		if !reflect.DeepEqual(sets, known(name)) {
			changes.Names = append(changes.Names, name)
			changes.Sets = append(changes.Sets, sets...)
		}
	}
	return changes, nil
}

func TestConformanceOfPartialReads(t *testing.T) {
	memory := providertest.NewMemory(provider.Limits{Batch: provider.Batch{Budget: 4}}, zone)
	providertest.Run(t, providertest.Harness{Provider: partial{memory}, Zone: zone, MissingZone: "missing.test", SkipBulk: true})
}
