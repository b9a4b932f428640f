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

// BenchmarkLeftoverApproval syncs 400 DryRun zones, with and without a plan id that matches nothing.
func BenchmarkLeftoverApproval(b *testing.B) {
	var names []record.Name
	var policyZones, grants, blocks []string
	for i := range 400 {
		name := fmt.Sprintf("z%d.com", i)
		names, grants = append(names, record.Name(name)), append(grants, name)
		policyZones = append(policyZones, name+": {providers: p}")
		blocks = append(blocks, name+": {records: [{name: www, type: A, value: 192.0.2.1}, {name: api, type: A, value: 192.0.2.2}]}")
	}
	for name, approve := range map[string]string{"without": "", "with": "approve: [0123456789ab]\n"} {
		b.Run(name, func(b *testing.B) {
			repo := newFakeForge()
			repo.push(files{
				"_policy": "zones: {" + strings.Join(policyZones, ", ") + "}\nteams: {a: {names: [" + strings.Join(grants, ", ") + "]}}\n",
				"a":       approve + "strategy: DryRun\nzones: {" + strings.Join(blocks, ", ") + "}\n",
			})
			c := controller.New(controller.Options{
				Owner: "prod", Repo: repo, Providers: map[string]provider.Provider{"p": providertest.NewMemory(provider.Limits{}, names...)},
			})
			for b.Loop() {
				if held := len(c.Once(b.Context()).Changes); held != 800 {
					b.Fatalf("%d changes are held, want 800", held)
				}
			}
		})
	}
}
