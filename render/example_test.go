package render_test

import (
	"fmt"
	"net/netip"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Zone fills in the records that follow a source. While a source is unknown, its record has no desired
// value, and Keeps tells the planner not to delete the live one.
func ExampleZone() {
	const policy = `
zones:
  example.com: {providers: [gandi]}
teams:
  home: {names: [example.com]}
`
	const home = `
zones:
  example.com:
    records:
      - {name: vpn, from: wan}
      - {name: www, type: A, value: 192.0.2.1}
`
	estate := zones.Load("zones", []zones.File{
		{Path: "zones/_policy.yaml", Data: []byte(policy)},
		{Path: "zones/home.yaml", Data: []byte(home)},
	}, nil)
	zone := estate.Zones["example.com"]

	fmt.Println("With the WAN IP:")
	sources := render.Sources{WAN: render.WAN{V4: netip.MustParseAddr("203.0.113.7")}}
	for _, r := range render.Zone(zone, "gandi", sources).Records {
		fmt.Println(r.Name, r.Type, r.Values)
	}

	fmt.Println("Without it:")
	desired := render.Zone(zone, "gandi", render.Sources{})
	for _, r := range desired.Records {
		fmt.Println(r.Name, r.Type, r.Values)
	}
	fmt.Println("vpn is kept:", desired.Keeps("home", record.Key{Name: "vpn.example.com", Type: record.A}))
	// Output:
	// With the WAN IP:
	// vpn.example.com A [203.0.113.7]
	// www.example.com A [192.0.2.1]
	// Without it:
	// www.example.com A [192.0.2.1]
	// vpn is kept: true
}
