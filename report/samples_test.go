package report

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got != string(want) {
		t.Errorf("%s differs; if that is meant, run go test -update. Got:\n%s", path, got)
	}
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, clip(text, 3000))
		}
	}
}

const head gitsync.Hash = "4be1c07d2b43f9a1c07d2b43f9a1c07d2b43f9a1"

func set(ttl uint32, values ...string) *record.Set { return &record.Set{TTL: ttl, Values: values} }

func change(team, name string, typ record.Type, before, after *record.Set) reconcile.Change {
	c := reconcile.Change{
		Target: reconcile.Target{Zone: "example.com", Provider: "gandi"},
		Key:    record.Key{Name: record.Name(name + ".example.com"), Type: typ},
		Team:   team, Action: reconcile.Update, Before: before, After: after,
		At: record.Position{File: "zones/" + team + ".yaml", Line: 7},
	}
	for _, s := range []*record.Set{before, after} {
		if s != nil {
			s.Name, s.Type = c.Name, typ
		}
	}
	switch {
	case before == nil:
		c.Action = reconcile.Create
	case after == nil:
		c.Action, c.At = reconcile.Delete, record.Position{}
	case before.Same(after):
		c.Action = reconcile.Adopt
	}
	return c
}

func everyday() []reconcile.Change {
	api := change("team-a", "api.a", record.A, nil, set(300, "203.0.113.7"))
	api.From = "service/team-a/api"
	return []reconcile.Change{
		change("team-a", "a", record.A, set(300, "192.0.2.1"), set(300, "192.0.2.2")),
		api,
		change("team-a", "docs.a", record.CNAME, nil, set(300, "acme.github.io.")),
	}
}

func eventful() reconcile.Summary {
	held := change("team-b", "b", record.AAAA, nil, set(300, "2001:db8::1", "2001:db8::2"))
	held.Hold = reconcile.HeldDryRun
	drift := change("team-a", "www.a", record.A, set(60, "192.0.2.1"), set(300, "192.0.2.1"))
	drift.Drift = true
	return reconcile.Summary{
		Changes: append(everyday(),
			change("team-a", "a", record.TXT, set(300, "site=1", "v=spf1 -all"), set(3600, "site=1", "v=spf1 include:_spf.example.net include:mail.example.org -all")),
			change("team-a", "legacy.a", record.A, set(300, "192.0.2.8"), set(300, "192.0.2.8")),
			change("team-a", "old.a", record.A, set(300, "192.0.2.10", "192.0.2.9"), nil),
			drift, held),
		Problems: []record.Problem{
			record.Errorf(record.CodeNotGranted, record.Position{File: "zones/team-a.yaml", Line: 9}, "pay.example.com belongs to platform, not to team-a; move the record, or ask for the name in zones/_policy.yaml"),
			record.Warnf(record.CodeSourceUnknown, record.Position{File: "zones/team-a.yaml", Line: 12}, "ingress/team-a/shop has no address yet"),
		},
		Teams: []reconcile.TeamStatus{
			{Name: "team-a", Health: reconcile.Degraded, Strategy: zones.FullSync, Records: 9, Reasons: []string{"pay.example.com belongs to platform"}},
			{Name: "team-b", Health: reconcile.Pending, Strategy: zones.DryRun, Records: 1, Held: 1, PlanID: "3f9a1c07d2b4", ApproveIn: "zones/team-b.yaml"},
		},
	}
}

func eventfulReview() Review {
	s := eventful()
	return Review{
		Owner: "prod", Head: head, Policy: []string{"team-a gains shop.example.com"},
		Problems: s.Problems, Changes: s.Changes, Held: s.Teams[1:],
		Unreviewed: []gitsync.Commit{{Hash: "9c07d2b43f", Subject: "Drop the VPN name"}},
		Along:      []reconcile.Change{change("platform", "vpn", record.A, set(300, "192.0.2.77"), nil)},
		Pending:    []reconcile.Change{change("team-c", "c", record.A, nil, set(300, "192.0.2.3"))},
		Existing:   []record.Problem{record.Errorf(record.CodeSyntax, record.Position{File: "zones/team-d.yaml", Line: 1}, "the file is empty")},
	}
}

// bulk returns n creations and then some deletions, in a team that sorts last.
func bulk(n, deletions int) []reconcile.Change {
	var changes []reconcile.Change
	for i := range n {
		changes = append(changes, change("team-a", fmt.Sprintf("new%d", i), record.A, nil, set(300, "192.0.2.1")))
	}
	for i := range deletions {
		changes = append(changes, change("team-z", fmt.Sprintf("gone%d", i), record.A, set(300, "192.0.2.1"), nil))
	}
	return changes
}

// applied returns the changes as they are after an apply that went well.
func applied(lists ...[]reconcile.Change) []reconcile.Change {
	var done []reconcile.Change
	for _, changes := range lists {
		for _, c := range changes {
			if c.Hold == "" {
				c.Outcome = reconcile.Applied
			}
			done = append(done, c)
		}
	}
	return done
}
