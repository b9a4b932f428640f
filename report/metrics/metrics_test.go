package metrics_test

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report/metrics"
)

func TestScrapeShowsOnlyWhatIsCurrent(t *testing.T) {
	m := metrics.New()
	m.SetSummary(reconcile.Summary{Teams: []reconcile.TeamStatus{{Name: "gone"}, {Name: "a", Health: reconcile.Ready}}})
	m.SetSummary(reconcile.Summary{Teams: []reconcile.TeamStatus{{Name: "a", Health: reconcile.Pending, Held: 2}}})
	m.WANDetected("v4", netip.Addr{}, netip.MustParseAddr("192.0.2.1"))
	m.WANDetected("v4", netip.Addr{}, netip.MustParseAddr("192.0.2.2"))
	m.Applied("p", []reconcile.Change{{Action: reconcile.Create, Outcome: reconcile.Applied, Drift: true}, {Outcome: reconcile.Failed}}, time.Second)

	answer := httptest.NewRecorder()
	m.Handler().ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
	for text, want := range map[string]bool{
		`team="gone"`: false, `192.0.2.1`: false, `ip="192.0.2.2"} 1`: true, `state_in_sync 0`: true,
		`held_changes{team="a"} 2`: true, `team_health{health="Ready",team="a"} 0`: true,
		`dns_updates_total{action="create",provider="p"} 1`: true, `dns_update_failures_total{provider="p"} 1`: true,
		`drift_repairs_total{provider="p"} 1`: true,
	} {
		if strings.Contains(answer.Body.String(), text) != want {
			t.Errorf("want the presence of %s to be %v", text, want)
		}
	}
}
