package cloudflare_test

import (
	"strings"
	"testing"
)

func TestGuardAndNeighbours(t *testing.T) {
	const (
		a       = "{name: www, type: A, value: 192.0.2.1},"
		signed  = "{name: www, type: NS, value: ns.example.net}, {name: www, type: DS, value: 1 13 1 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa},"
		mx      = "{name: www, type: MX, value: 1 mail.example.net},"
		text    = "{name: www, type: TXT, value: a},"
		proxied = "{name: www, type: CNAME, value: example.net, proxied: true},"
		// Removing these has the guard hold every deletion that counts.
		others = "{name: x, type: TXT, value: a}, {name: y, type: TXT, value: a}, {name: z, type: TXT, value: a}, {name: zz, type: TXT, value: a}"
	)
	for name, test := range map[string]struct{ before, after, want string }{
		"a proxied CNAME replaces only the address": {before: a + mx + text, after: proxied, want: "delete A; create CNAME; delete MX delete-guard; delete TXT delete-guard"},
		"an NS replaces both addresses": {
			before: a + "{name: www, type: AAAA, value: '2001:db8::1'},", after: signed, want: "delete A; delete AAAA; create DS; create NS",
		},
		"the DS goes with its NS":    {before: signed, after: a, want: "create A; delete DS; delete NS"},
		"the DS is held with its NS": {before: signed + mx, after: text, want: "delete DS delete-guard; delete MX; delete NS delete-guard; create TXT"},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := start(t)
			applyAsPlanned(t, p, test.before+others)
			want := test.want + strings.Repeat("; delete TXT delete-guard", 4)
			if got := describe(applyAsPlanned(t, p, test.after)); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
