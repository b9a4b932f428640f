package notices

import (
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func TestAFormerTeamsHoldIsNotToldAgainAfterAnOutage(t *testing.T) {
	zone := &zones.Zone{Setting: &zones.Setting{Members: map[string]zones.Member{zones.NoTeam: {}}}}
	memory := reconcile.Memory{FormerGrants: map[record.Name]string{"b.example.com": "team-b"}}
	held := reconcile.Summary{Teams: []reconcile.TeamStatus{{Name: "team-b", Held: 60, PlanID: "1"}}}

	var summary reconcile.Summary
	notifier := New(Options{Summary: func() reconcile.Summary { return summary }})
	for _, step := range []struct {
		name    string
		unread  bool
		summary reconcile.Summary
		events  int
	}{
		{name: "the deletions are held", summary: held, events: 1},
		{name: "the provider is down", unread: true},
		{name: "the provider is back", summary: held},
	} {
		summary = step.summary
		pass := syncer.LastPass{Planned: zone, Plan: &reconcile.Plan{Unread: step.unread}}
		overview := syncer.Overview{InForce: &branch.Files{Commit: "c1"}, Views: []syncer.View{{Zone: zone, LastPass: pass, Memory: memory}}}
		if events := notifier.track(notifier.look(overview)); len(events) != step.events {
			t.Errorf("%s: got %v", step.name, events)
		}
	}
}
