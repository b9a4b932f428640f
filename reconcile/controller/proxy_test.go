package controller_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

func keepProxy(want record.Set, live []*record.Set) record.Set {
	if want.Proxied == record.Unset && slices.ContainsFunc(live, (*record.Set).IsProxied) {
		want.Proxied = record.On
	}
	return want
}

func TestPullRequestThatRemovesProxied(t *testing.T) {
	const advice = "the proxy stays on at p; to turn it off, give it proxied: false"
	for _, fork := range []bool{false, true} {
		inWorld(t, func(w *world) {
			w.stop()
			w.p.memory = providertest.NewMemory(provider.Limits{Store: keepProxy}, "a.com")
			w.restart()
			w.land(files{"a": "zones: {a.com: {records: [{name: www, type: A, value: 192.0.2.1, proxied: true}]}}\n"})

			number := w.propose(teamA("www"), fork)
			w.notify()
			open, _, _ := strings.Cut(strings.Join(strings.Fields(last(w.written(number))), " "), "<details")
			if !strings.Contains(open, advice) {
				t.Errorf("fork: %t; the comment is:\n%s", fork, last(w.written(number)))
			}
			w.wantVerdict(w.head(number), gitsync.Success)
			w.merge(number)
			for _, team := range w.controller.Status().Teams {
				if team.Health != reconcile.Ready {
					t.Errorf("%s is %s: %v", team.Name, team.Health, team.Reasons)
				}
			}

			later := last(w.written(w.review(teamA("www", "other"))))
			if !strings.Contains(later, "other") || strings.Contains(later, "proxy") {
				t.Errorf("a later pull request is told:\n%s", later)
			}
		})
	}
}
