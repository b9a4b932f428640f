package controller_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/controller"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

// Allocations stand for the work, since they do not depend on how busy the machine is.
func TestLeftoverApprovalCostsNothing(t *testing.T) {
	without, with := allocationsOfASync(t, ""), allocationsOfASync(t, "approve: [0123456789ab]\n")
	if with > 1.25*without {
		t.Errorf("a sync makes %.0f allocations with a leftover id, and %.0f without", with, without)
	}
}

// allocationsOfASync syncs 400 DryRun zones, whose team's file begins with head.
func allocationsOfASync(t *testing.T, head string) float64 {
	var names []record.Name
	var policyZones, grants, blocks []string
	for i := range 400 {
		name := fmt.Sprintf("z%d.com", i)
		names, grants = append(names, record.Name(name)), append(grants, name)
		policyZones = append(policyZones, name+": {providers: p}")
		blocks = append(blocks, name+": {records: [{name: www, type: A, value: 192.0.2.1}, {name: api, type: A, value: 192.0.2.2}]}")
	}
	origin, repo := newClonedRepo(t)
	_, err := origin.Commit("main", "", "Add the zones", map[string]string{
		"zones/_policy.yaml": "zones: {" + strings.Join(policyZones, ", ") + "}\nteams: {a: {names: [" + strings.Join(grants, ", ") + "]}}\n",
		"zones/a.yaml":       head + "strategy: DryRun\nzones: {" + strings.Join(blocks, ", ") + "}\n",
	})
	if err != nil {
		t.Fatal(err)
	}
	c := controller.New(controller.Options{
		Owner: "prod", Repo: repo, Providers: map[string]provider.Provider{"p": providertest.NewMemory(provider.Limits{}, names...)},
	})
	return testing.AllocsPerRun(2, func() {
		if held := len(c.Once(t.Context()).Changes); held != 800 {
			t.Fatalf("%d changes are held, want 800", held)
		}
	})
}
