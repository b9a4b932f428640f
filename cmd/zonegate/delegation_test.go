package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

// BIND accepts an update that leaves a DS without an NS, and drops the DS.
func TestDSAtBIND(t *testing.T) {
	server := bindtest.Start(t, "example.com")
	inStarter(t)
	t.Setenv("TSIG", server.Secret)
	t.Setenv("ZONEGATE_CONFIG", "zonegate.yaml")
	putFile(t, "zonegate.yaml", fmt.Sprintf("owner: local\nproviders: {local: {type: rfc2136, server: %q, tsig: {name: %q, algorithm: %q, secret: {env: TSIG}}}}",
		server.Addr, server.KeyName, server.Algorithm))
	putFile(t, "zones/team-b.yaml", "zones: {}")
	digest := "1 13 2 " + strings.Repeat("ab", 32)
	ns, ds := "{name: kid.a, type: NS, value: ns.example.net},", "{name: kid.a, type: DS, value: "+digest+"},"
	run := func(command []string, records string, exit int, said string, wantDS bool) {
		t.Helper()
		putFile(t, "zones/team-a.yaml", "zones: {example.com: {records: ["+records+"]}}")
		stdout, _ := cli(t, exit, "", command...)
		wantText(t, strings.Join(strings.Fields(stdout), " "), said)
		sets, err := server.Sets("example.com")
		if hasDS := slices.ContainsFunc(sets, func(set record.Set) bool { return set.Type == record.DS }); err != nil || hasDS != wantDS {
			t.Fatalf("%s: the zone has %v, %v", records, sets, err)
		}
	}
	plan, apply := []string{"plan"}, []string{"apply", "--yes"}
	run(plan, ds, 1, "has no NS at its name", false)
	run(apply, ns+ds, 0, "2 created", true)
	run(apply, ds, 1, "remove the DS too", true)
	run(apply, ns, 0, "1 deleted", false)
	if err := server.Add("example.com", "kid.a.example.com. DS "+digest); err != nil {
		t.Fatal(err)
	}
	run(apply, "", 1, "needed by the DS there", true)
}
