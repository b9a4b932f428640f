package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/render"
)

func TestHostNameBesideMail(t *testing.T) {
	const mail = "{name: shop, type: MX, value: 1 mail.example.net}"
	for block, want := range map[string]string{
		"records: [" + mail + ", {name: shop, from: ingress/a/i, proxied: true}]": "CNAME MX",
		"records: [" + mail + ", {name: shop, from: ingress/a/i}]":                "MX conflict",
		"records: [" + mail + "], discover: {kind: Ingress}, proxied: true":       "CNAME MX",
		"records: [" + mail + "], discover: {kind: Ingress}":                      "MX conflict",
	} {
		desired := render.Zone(load(t, block), "pub", in("a", ingress("i", "shop.e.com", "lb.example.net")))
		var got []string
		for _, rec := range desired.Records {
			got = append(got, fmt.Sprint(rec.Type))
		}
		for _, problem := range desired.Problems {
			got = append(got, fmt.Sprint(problem.Code))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", block, got, want)
		}
	}
}
