package page

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

const exampleCommit = "4be91c07d2b43f9a1c07d2b43f9a1c07d2b43f9a"

var exampleTime = time.Now().UTC().Truncate(time.Second)

func setOf(values ...string) *report.Set { return &report.Set{TTL: 300, Values: values} }

func syncedRecord(team string, name record.Name, typ record.Type, line int, from string, values ...string) report.Record {
	return report.Record{
		Team: team, Zone: "example.com", Provider: "gandi", Name: name, Type: typ, TTL: 300, Values: values,
		Source: fmt.Sprintf("zones/%s.yaml:%d", team, line), From: from, State: reconcile.SetSynced, Live: setOf(values...),
	}
}

// example is a made-up installation with a little of everything.
func example() report.Status {
	const conflict = "shop.example.com A is managed by external-dns:default; list that owner under takeOverFrom to adopt it"
	unsynced := func(r report.Record, state reconcile.SetState, live, reason string) report.Record {
		r.State, r.Reason, r.Live, r.Wanted = state, reason, setOf(live), r.Live
		return r
	}
	applied := func(team string, name record.Name, before, after *report.Set) report.Change {
		change := report.Change{Team: team, Zone: "example.com", Provider: "gandi", Action: reconcile.Update, Name: name, Type: "A", Outcome: reconcile.Applied, Before: before, After: after}
		if before == nil {
			change.Action = reconcile.Create
		}
		return change
	}
	ago := func(seconds time.Duration) time.Time { return exampleTime.Add(-seconds * time.Second) }
	return report.Status{
		Owner: "prod", Leader: "zonegate-6d5f8c7b9-x2k4q", Commit: exampleCommit,
		Links: gitsync.Links{Style: gitsync.GitHubLinks, Home: "https://git.example.com/acme/dns"},
		WAN:   report.WAN{IPv4: netip.MustParseAddr("203.0.113.7"), IPv6: netip.MustParseAddr("2001:db8::7")},
		Readings: []report.Reading{
			{Kind: report.InputGit, LastRead: ago(12)},
			{Kind: report.InputProvider, Name: "gandi", LastRead: ago(140)},
			{Kind: report.InputCluster, Name: "local", LastRead: ago(0)},
			{Kind: report.InputWAN, Name: "IPv4", LastRead: ago(31)},
			{Kind: report.InputWAN, Name: "IPv6", LastRead: ago(31)},
		},
		Teams: []report.Team{
			{Name: "labs", Health: reconcile.Pending, Strategy: "DryRun", PlanID: "3f9a1c07d2b4", ApproveIn: "zones/labs.yaml", Records: 1, Held: 1, Reasons: []string{"1 change held: the strategy is DryRun"}},
			{Name: "platform", Health: reconcile.Ready, Strategy: "FullSync", Records: 3, Reasons: []string{}},
			{Name: "shop", Health: reconcile.Degraded, Strategy: "FullSync", Records: 2, Reasons: []string{conflict}},
		},
		Problems: []record.Problem{{
			Severity: record.Error, Code: record.CodeConflict, Message: conflict, Team: "shop", Zone: "example.com", Provider: "gandi",
			Name: "shop.example.com", Position: record.Position{File: "zones/shop.yaml", Line: 9},
		}},
		Pins: []report.StatusPin{{Name: "www.example.com", Zone: "example.com", Provider: "gandi", Team: "platform", Until: ago(-5700), Reason: "CDN outage"}},
		Changes: []report.Change{{
			Team: "labs", Zone: "example.com", Provider: "gandi", Action: reconcile.Update, Name: "labs.example.com", Type: "A", Held: true,
			Before: setOf("192.0.2.40"), After: setOf("192.0.2.41"),
		}},
		Applies: []report.Apply{
			{
				Time: ago(400), Zone: "example.com", Provider: "gandi", Commit: exampleCommit, Cause: report.CauseWAN, Teams: []string{"platform"}, Updated: 1,
				Changes: []report.Change{applied("platform", "vpn.example.com", setOf("203.0.113.52"), setOf("203.0.113.7"))},
			},
			{
				Time: ago(4321), Zone: "example.com", Provider: "gandi", Commit: exampleCommit, Cause: report.CauseMerge, Pull: 128, Teams: []string{"platform", "shop"}, Created: 1, Updated: 1,
				Changes: []report.Change{
					applied("shop", "api.shop.example.com", nil, setOf("198.51.100.24")),
					applied("platform", "www.example.com", setOf("192.0.2.10"), setOf("198.51.100.10")),
				},
			},
		},
		Records: []report.Record{
			syncedRecord("shop", "api.shop.example.com", "A", 8, "service/shop/api", "198.51.100.24"),
			syncedRecord("platform", "example.com", "MX", 5, "", "10 mail.example.net."),
			unsynced(syncedRecord("labs", "labs.example.com", "A", 6, "", "192.0.2.41"), reconcile.SetHeld, "192.0.2.40", "its update is held because the team's strategy is DryRun"),
			unsynced(syncedRecord("shop", "shop.example.com", "A", 9, "ingress/shop/web", "198.51.100.20"), reconcile.SetConflict, "192.0.2.20", conflict),
			syncedRecord("platform", "vpn.example.com", "A", 7, "wan", "203.0.113.7"),
			unsynced(syncedRecord("platform", "www.example.com", "A", 6, "", "198.51.100.10"), reconcile.SetPinned, "192.0.2.10", "www.example.com is pinned at gandi (CDN outage)"),
		},
	}
}

// deadProvider has 42 teams, each with a zone of its own at one provider that does not answer.
func deadProvider() report.Status {
	s := report.Status{Owner: "prod", Leader: "zonegate-0", Commit: exampleCommit, Readings: []report.Reading{
		{Kind: report.InputGit, LastRead: exampleTime},
		{Kind: report.InputProvider, Name: "bind", LastRead: exampleTime.Add(-3 * time.Hour), Stale: true},
	}}
	for i := range 42 {
		team, zone := fmt.Sprint("team-", i), record.Name(fmt.Sprintf("z%d.example", i))
		problem := reconcile.Target{Zone: zone, Provider: "bind"}.ReadFailure(fmt.Errorf("read udp 192.0.2.1:%d: connection refused", 40000+i))
		s.Problems = append(s.Problems, problem)
		s.Teams = append(s.Teams, report.Team{Name: team, Health: reconcile.Degraded, Strategy: "FullSync", Records: 3, Reasons: []string{problem.Message}})
		for _, label := range []record.Name{"api.", "mail.", "www."} {
			s.Records = append(s.Records, report.Record{
				Team: team, Zone: zone, Provider: "bind", Name: label + zone, Type: "A", TTL: 300, Values: []string{"192.0.2.1"},
				State: reconcile.SetUnknown, Reason: "there is no current listing from bind", Wanted: setOf("192.0.2.1"),
			})
		}
	}
	return s
}
