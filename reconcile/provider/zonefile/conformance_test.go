package zonefile_test

import (
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider/providertest"
)

func TestConformance(t *testing.T) {
	p, path := withFile(t, head+"odd HINFO a b\nblank TXT \"\"\n")
	checked := map[string]bool{}
	providertest.Run(t, providertest.Harness{Provider: p, Zone: zone, Check: func(t *testing.T) {
		// Past the SOA, most passes leave a file that an earlier one did.
		if _, records, _ := strings.Cut(contents(t, path), " 777\n"); !checked[records] {
			checked[records] = true
			t.Run("named-checkzone", func(t *testing.T) { checkZone(t, zone, path) })
		}
	}})
}
