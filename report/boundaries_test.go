package report

import (
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

func TestOnlyBoundariesThatCountChangeAFingerprint(t *testing.T) {
	creation := func(parts ...string) reconcile.Change {
		set := record.NewExactSet("a.example.com", record.TXT, 300, record.TextValue(parts...))
		return reconcile.Change{Key: set.Key(), Action: reconcile.Create, After: &set}
	}
	fingerprint := func(parts ...string) string { return new(creation(parts...)).Fingerprint() }
	if whole, early, late := fingerprint("abc"), fingerprint("a", "bc"), fingerprint("ab", "c"); whole == early || early == late {
		t.Error("changes that differ in their boundaries share a fingerprint")
	}
	if long := strings.Repeat("x", 255); fingerprint("a", long) != fingerprint("a"+long) {
		t.Error("the boundaries of a long value change its fingerprint")
	}
	if line := statusChangeLine(&Changes([]reconcile.Change{creation("[a", "b]")})[0]); !strings.Contains(line, `"[a" "b]"`) {
		t.Errorf("the status shows %s", line)
	}
}
