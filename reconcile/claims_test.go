package reconcile_test

import (
	"fmt"
	"net/netip"
	"testing"
)

// The tests here are about changes that would make someone else's set ours.

func TestFollowingASourceClaimsNothingWhileOtherChangesWait(t *testing.T) {
	for _, ownership := range []string{"", exclusive} {
		for freeze, want := range map[string]string{"": "superseded", "freeze: {until: 2100-01-01T00:00:00Z, reason: test}\n": "update x A frozen"} {
			t.Run(fmt.Sprint(ownership, want), func(t *testing.T) {
				s := newStepper(t)
				s.Put(zone, set("x", "A", "192.0.2.1"), set("a-x", "TXT", heritage))
				s.files["_policy"] = freeze + policy(joined(ownership, listed))
				s.in.Unverified, s.in.Sources.WAN.V4 = freeze == "", netip.MustParseAddr("198.51.100.1")
				s.want(s.declare("zones: {e.com: {records: [{name: x, from: wan}]}}"), want)
			})
		}
	}
}
