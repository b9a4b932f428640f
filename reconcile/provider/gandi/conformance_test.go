package gandi_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

func TestConformance(t *testing.T) {
	const wrong = "wrong-s3cret"
	for way, quirks := range bothWays {
		t.Run(way, func(t *testing.T) {
			p, server := start(t, quirks, stored("key", "KEY", "256 3 13 AAAA"), stored("blank", "TXT", `""`))
			providertest.Run(t, providertest.Harness{
				Provider: p,
				Zone:     zone,
				PutForeign: func(set record.Set) error {
					server.Put(zone, ganditest.Record{Name: set.Name.Relative(zone), Type: string(set.Type), TTL: int(set.TTL), Values: set.ZoneText()})
					return nil
				},
				MissingZone:     "example.org",
				WrongCredential: connect(t, server, func(context.Context) (string, error) { return wrong, nil }),
				WrongSecret:     wrong,
				SkipBulk:        quirks.MaxPerPage != 0, // hundreds of tiny pages a listing
			})
			for _, request := range server.Writes() {
				if request.Method != http.MethodPost && strings.Count(strings.TrimPrefix(request.Path, records), "/") != 2 {
					t.Errorf("%v addresses more than one record set", request)
				}
			}
		})
	}
}
