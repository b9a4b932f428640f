package rfc2136

import (
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

func TestCostOfTextIsItsSizeOnTheWire(t *testing.T) {
	const zone = "example.test"
	empty, err := new(dns.Msg).SetUpdate(zone + ".").Pack()
	if err != nil {
		t.Fatal(err)
	}
	for _, parts := range [][]string{
		{"a"}, {"a", "b"}, {"\"\\\x80"}, {strings.Repeat("x", 255)}, {strings.Repeat("x", 256)}, {strings.Repeat("x", 511), "y"},
	} {
		set := record.NewExactSet("a."+zone, record.TXT, 300, record.TextValue(parts...))
		edit := provider.Edit{After: &set}
		update, err := newUpdate(zone, []provider.Edit{edit})
		if err != nil {
			t.Fatal(err)
		}
		wire, err := update.Pack()
		if added := len(wire) - len(empty); err != nil || added != cost(edit) {
			t.Errorf("%q costs %d, but adds %d bytes (%v)", parts, cost(edit), added, err)
		}
	}
}
