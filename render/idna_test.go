package render_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

// These labels have the four characters that IDNA 2003 dropped or replaced, and that IDNA 2008 keeps.
func TestInternationalNamesAreSpelledAlikeEverywhere(t *testing.T) {
	for label, ascii := range map[string]string{
		"نامه\u200cای": "xn--mgba3gch31f060k", "ශ්\u200dරී": "xn--10cl1a0b660p", "Faß": "xn--fa-hia", "βόλος": "xn--nxasmm1c",
	} {
		spell := strings.NewReplacer("LABEL", label).Replace
		estate := zones.Load("z", []zones.File{
			{Path: "z/_policy.yaml", Data: []byte(spell("zones: {e.com: {providers: p, ignore: [{label: LABEL, types: CAA}, _old.LABEL.e.com]}}\n" +
				"teams: {a: {names: LABEL.e.com, namespaces: a}}"))},
			{Path: "z/a.yaml", Data: []byte(spell(`zones:
  e.com:
    records:
      - {name: LABEL, type: MX, value: 10 LABEL.net}
      - {name: LABEL, type: HTTPS, value: 1 LABEL.net}
      - {name: "*.LABEL", type: CNAME, value: _x.LABEL.net}
      - {name: _sip._udp.LABEL.e.com, type: SRV, value: 1 1 1 1.LABEL.net}
    discover: {kind: Service}
`))},
		}, nil)
		if problems := estate.Problems(); len(problems) > 0 {
			t.Errorf("%q: %v", label, problems)
			continue
		}
		sources := sourcesOf(t, object("v1", "Service",
			spell("namespace: a, name: s, annotations: {zonegate.io/hostname: www.LABEL.e.com, zonegate.io/target: LABEL.net}"), "spec: {type: LoadBalancer}"))
		var got []string
		for _, r := range render.Zone(estate.Zones["e.com"], "p", sources).Records {
			got = append(got, strings.ReplaceAll(fmt.Sprint(r.Name.Relative("e.com"), " ", r.Values[0]), ascii, "ASCII"))
		}
		want := []string{"*.ASCII _x.ASCII.net.", "_sip._udp.ASCII 1 1 1 1.ASCII.net.", "www.ASCII ASCII.net.", "ASCII 1 ASCII.net.", "ASCII 10 ASCII.net."}
		if !slices.Equal(got, want) || estate.Policy.Zones["e.com"].IgnoreSets[0].Label != ascii {
			t.Errorf("%q: got %q, want %q", label, got, want)
		}
	}
}
