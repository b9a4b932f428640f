package main

import (
	"strings"
	"testing"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/reconcile/provider"
)

func TestLikelyMistakes(t *testing.T) {
	inStarter(t)
	want := func(code string, count int, args ...string) {
		t.Helper()
		if out, _ := cli(t, 0, "", args...); strings.Count(out, "["+code+"]") != count {
			t.Errorf("%v: want %d of %s in:\n%s", args, count, code, out)
		}
	}
	want("dangling-target", 0, "validate")
	putFile(t, "zones/team-b.yaml", "zones: {}")
	putFile(t, "zones/team-a.yaml", "zones: {example.com: {records: [{name: a, type: A, value: 10.0.0.1}, {name: shop, type: CNAME, value: hand}]}}")
	want("dangling-target", 1, "plan")
	want("dangling-target", 1, "apply", "--yes")
	putFile(t, starterZone, fileText(starterZone)+"hand.example.com. 300 IN A 192.0.2.1\n")
	want("dangling-target", 0, "plan")
	want("dangling-target", 1, "validate")

	want("private-address", 0, "validate")
	putFile(t, "public.yaml", "owner: local\nproviders: {local: {type: zonefile, public: true}}")
	want("private-address", 1, "validate", "--config", "public.yaml")
	putFile(t, "zones/_policy.yaml", strings.Replace(fileText("zones/_policy.yaml"), "[local]", "[gandi]", 1))
	want("private-address", 1, "validate")
	for setting, count := range map[string]int{"": 1, ", public: false": 0} {
		putFile(t, "gandi.yaml", "owner: local\nproviders: {gandi: {type: gandi, token: {env: UNSET}"+setting+"}}")
		want("private-address", count, "validate", "--config", "gandi.yaml")
	}

	loaded, err := config.Load("public.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if _, ok := loaded.Providers["local"].(provider.Versioner); !ok {
		t.Error("public hides the provider's Versioner")
	}
}
