package reconcile_test

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// The tests here are about changes that would make someone else's set ours.

func TestAnOlderCommitClaimsNothingThatTheTipLeavesToOthers(t *testing.T) {
	byHand := []record.Set{set("x", "A", "192.0.2.1")}
	external := []record.Set{byHand[0], set("a-x", "TXT", heritage)}
	other := file("x A 192.0.2.9 adopt: true")
	for name, c := range map[string]struct {
		live                     []record.Set
		options, declared        string
		tipOptions, tipsDeclared string
		want                     string
	}{
		"adopted":               {byHand, "", file(xA), "", file(), "superseded"},
		"overwritten":           {byHand, "", other, "", file(), "superseded"},
		"shared since":          {byHand, exclusive, other, "", file(), "superseded"},
		"taken over":            {external, listed, file(xA), listed, file(), "superseded"},
		"taken over, exclusive": {external, joined(exclusive, listed), file(xA), exclusive, file(), ""},
		"no longer listed":      {external, listed, other, "", other, "superseded"},
		"still declared":        {byHand, "", file(xA), "", file(xA, "y A 192.0.2.1"), "adopt x A"},
		"still ours":            {byHand, exclusive, other, exclusive, file(), "update x A"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStepper(t)
			s.Put(zone, c.live...)
			s.files["_policy"], s.files["a"] = policy(c.tipOptions), c.tipsDeclared
			s.in.Later = []*zones.Zone{s.estate().Zones[zone]}
			s.files["_policy"] = policy(c.options)
			if s.want(s.declare(c.declared), c.want); len(s.markers()) != len(c.live)-1 {
				t.Errorf("the marker is gone: %v", s.Sets(zone))
			}
		})
	}
}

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
