package zones_test

import (
	"fmt"

	"github.com/zonegate/zonegate/zones"
)

// Load checks each team's file against the policy. A record with an error is left out and reported,
// and the others go on.
func ExampleLoad() {
	const policy = `
zones:
  example.com: {providers: [gandi]}
teams:
  shop: {names: [shop.example.com]}
`
	const shop = `
zones:
  example.com:
    records:
      - {name: shop, type: A, value: 192.0.2.1}
      - {name: www.shop, type: CNAME, value: shop.example.com, ttl: 1h}
      - {name: mail, type: A, value: 192.0.2.2}
`
	estate := zones.Load("zones", []zones.File{
		{Path: "zones/_policy.yaml", Data: []byte(policy)},
		{Path: "zones/shop.yaml", Data: []byte(shop)},
	}, nil)

	for _, r := range estate.Zones["example.com"].Records {
		fmt.Println(r.Team, r.Name, r.TTL, r.Type, r.Values)
	}
	for _, problem := range estate.Problems() {
		fmt.Println(problem.Position, problem.Severity, problem.Code)
	}
	// Output:
	// shop shop.example.com 300 A [192.0.2.1]
	// shop www.shop.example.com 3600 CNAME [shop.example.com.]
	// zones/shop.yaml:7 error not-granted
}
