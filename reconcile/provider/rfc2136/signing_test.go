package rfc2136_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
)

func TestUpdatesInARowAreAllServedWithInlineSigning(t *testing.T) {
	server := bindtest.StartWith(t, bindtest.Config{Zones: []bindtest.Zone{{Name: zone, Text: "* A 192.0.2.1", Signed: true}}})
	for signed := false; !signed; time.Sleep(10 * time.Millisecond) {
		rrs, err := server.Transfer(zone)
		must(t, err)
		signed = slices.ContainsFunc(rrs, func(rr dns.RR) bool { return rr.Header().Rrtype == dns.TypeDNSKEY })
	}
	p := connect(t, server)
	read(t, p)
	for batch := range 3 {
		var edits []provider.Edit
		for i := range 100 {
			edits = append(edits, provider.Edit{After: set(fmt.Sprintf("h%d-%d", batch, i), "A", "192.0.2.1")})
		}
		must(t, p.Write(t.Context(), zone, edits))
	}
	if served := len(read(t, p)); served != 301 {
		t.Errorf("%d sets are served, want the wildcard and 300 more", served)
	}
}
