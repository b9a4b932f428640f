package config

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

// limitsRow spells the start of a provider's row in the manual's table.
func limitsRow(name string, limits provider.Limits) string {
	list := func(types []record.Type) string { return strings.Trim(fmt.Sprint(types), "[]") }
	types := list(slices.Sorted(slices.Values(limits.Types)))
	if missing := provider.TypesExcept(limits.Types...); len(missing) == 0 {
		types = "all"
	} else if len(missing) < len(limits.Types) {
		types = "all but " + list(missing)
	}
	ttl, values, atomic := "any", "any", "no"
	if limits.MaxTTL > 0 && limits.MaxTTL < record.MaxTTL {
		ttl = fmt.Sprintf("%d to %d", limits.MinTTL, limits.MaxTTL)
	} else if limits.MinTTL > 0 {
		ttl = fmt.Sprintf("from %d", limits.MinTTL)
	}
	if limits.MaxValues > 0 {
		values = fmt.Sprint(limits.MaxValues)
	}
	if limits.Batch.Budget > 0 {
		atomic = "yes"
	}
	return fmt.Sprintf("| `%s` | %s | %s | %s | %s |", name, types, ttl, values, atomic)
}

func TestManualGivesEachProvidersLimits(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/providers.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	c, err := Parse("providers.md", []byte(example))
	if err != nil {
		t.Fatal(err)
	}
	for name, kind := range providerTypes {
		if c.Providers[name] == nil {
			t.Errorf("the example has no provider named %s", name)
		} else if row := limitsRow(name, c.Providers[name].Limits()); !strings.Contains(string(page), row) {
			t.Errorf("the table lacks: %s", row)
		}
		for _, key := range kind.keys() {
			if !strings.Contains(string(page), "`"+key) {
				t.Errorf("the key %s of %s is not described", key, name)
			}
		}
	}
}

// TestLiveProvider runs the conformance suite against a real account; docs/providers.md says how.
func TestLiveProvider(t *testing.T) {
	path, name := os.Getenv("ZONEGATE_LIVE_CONFIG"), os.Getenv("ZONEGATE_LIVE_PROVIDER")
	if path == "" {
		t.Skip("ZONEGATE_LIVE_CONFIG is not set")
	}
	c, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	zone, err := record.ParseName(os.Getenv("ZONEGATE_LIVE_ZONE"))
	if err != nil || c.Providers[name] == nil {
		t.Fatalf("set ZONEGATE_LIVE_PROVIDER to one of %v, and ZONEGATE_LIVE_ZONE to an empty zone", sortedKeys(c.Providers))
	}
	providertest.Run(t, providertest.Harness{
		Provider: c.Providers[name], Zone: zone, SkipBulk: os.Getenv("ZONEGATE_LIVE_BULK") == "", MayNotReadInPart: true,
	})
}

func TestZonefileProvidersMayNotShareAFolder(t *testing.T) {
	for dir, shared := range map[string]bool{"dns-out": true, "./x/../dns-out/": true, "dns-out/lan": false} {
		_, err := Parse("c.yaml", []byte("owner: prod\nproviders:\n  a: {type: zonefile}\n  b: {type: zonefile, dir: "+dir+"}"))
		if (err != nil) != shared || shared && !strings.Contains(err.Error(), "providers.a writes to") {
			t.Errorf("%s: %v", dir, err)
		}
	}
}
