package reconcile_test

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// One pass over a zone: read it, plan with Step, and write with Apply. A set that someone else made is
// left alone, and the next plan is empty.
func Example() {
	const policy = `
zones:
  example.com: {providers: [memory]}
teams:
  web: {names: [example.com]}
`
	const web = `
zones:
  example.com:
    records:
      - {name: www, type: A, value: 192.0.2.1}
`
	estate := zones.Load("zones", []zones.File{
		{Path: "zones/_policy.yaml", Data: []byte(policy)},
		{Path: "zones/web.yaml", Data: []byte(web)},
	}, nil)

	ctx := context.Background()
	dns := providertest.NewMemory(provider.Limits{}, "example.com")
	dns.Put("example.com", record.Set{Name: "printer.example.com", Type: record.A, TTL: 300, Values: []string{"192.0.2.9"}})

	live, err := dns.Read(ctx, "example.com")
	if err != nil {
		log.Fatal(err)
	}
	input := reconcile.StepInput{
		Owner:    "prod",
		Zone:     estate.Zones["example.com"],
		Provider: "memory",
		Limits:   dns.Limits(),
		Live:     live,
	}
	plan, memory := reconcile.Step(input)

	result := reconcile.Apply(ctx, dns, plan, nil)
	for _, change := range result.Changes {
		fmt.Println(change.Action, change.Name, change.Type, change.Outcome)
	}
	// Beside the new set stands the mark that says who owns it.
	byName := func(a, b record.Set) int { return cmp.Compare(a.Name, b.Name) }
	for _, set := range slices.SortedFunc(slices.Values(result.Live), byName) {
		fmt.Println(set.Name, set.Type, set.Values)
	}

	input.Live, input.Memory = result.Live, memory
	plan, _ = reconcile.Step(input)
	fmt.Println("changes left:", len(plan.Changes))
	// Output:
	// create www.example.com A applied
	// mvpqdtdfvhkoukfpv5f5r3nb2s._zonegate.example.com TXT [v=zonegate1 owner=prod name=www.example.com type=A]
	// printer.example.com A [192.0.2.9]
	// www.example.com A [192.0.2.1]
	// changes left: 0
}
