package doctor

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
)

func TestProviderAgainstBIND(t *testing.T) {
	bind := bindtest.StartWith(t, bindtest.Config{Zones: []bindtest.Zone{
		{Name: "example.com", Text: "www A 192.0.2.1\n", Open: true},
		{Name: "example.org", ReadOnly: true},
	}})
	signed := func(secret string) string {
		return fmt.Sprintf("providers: {p: {type: rfc2136, server: %q, tsig: {name: %s, secret: %s}}}\n", bind.Addr, bind.KeyName, kept(t, secret))
	}
	both := onlyPolicy(policy("example.com", "example.org"))

	// One zone takes no update, which no read can show.
	check(t, signed(bind.Secret), both).passes().has(OK, "provider p", "example.com and example.org", "1 record set").has(Unknown, "provider-writes p")
	check(t, signed(bind.Secret), onlyPolicy(policy("example.com", "a.example", "b.example"))).lines("provider p", 3).
		has(Failed, "provider p", "cannot read a.example:", "create it").has(Failed, "provider p", "cannot read b.example:")
	check(t, signed("d3Jvbmcgc2VjcmV0"), both).lines("provider p", 1).has(Failed, "provider p", "BADSIG", "Check the credential").lines("provider-writes p", 0)
	check(t, fmt.Sprintf("providers: {p: {type: rfc2136, server: %q}}\n", bind.Addr), both).
		has(OK, "provider p", "example.com").has(Failed, "provider p", "cannot read example.org", "Give it access")
	bind.Stop()
	check(t, signed(bind.Secret), both).lines("provider p", 1).has(Failed, "provider p", "can reach the provider")
}

func TestHundredsOfZones(t *testing.T) {
	var names []string
	for i := range 300 {
		names = append(names, fmt.Sprintf("z%03d.example", i))
	}
	start := func(t *testing.T, token string) (*ganditest.Server, Options) {
		gandi := ganditest.NewServer(ganditest.Options{Token: "right-token", Zones: names})
		t.Cleanup(gandi.Close)
		settings := fmt.Sprintf("providers: {p: {type: gandi, url: %q, token: %s, requestsPerMinute: 600000}}\n", gandi.URL, kept(t, token))
		return gandi, optionsFor(t, settings, onlyPolicy(policy(names...)))
	}
	asked := func(t *testing.T, gandi *ganditest.Server, most int) {
		t.Helper()
		if requests, writes := len(gandi.Requests()), len(gandi.Writes()); requests > most || writes > 0 {
			t.Errorf("%d requests, of which %d are writes; want at most %d, and none", requests, writes, most)
		}
	}

	t.Run("all there", func(t *testing.T) {
		gandi, options := start(t, "right-token")
		got := examine(t, options).passes().lines("provider p", 1).has(OK, "provider p", "295 more")
		if listed := len(got.about("provider p")[0].Zones); listed != len(names) {
			t.Errorf("the line lists %d zones", listed)
		}
		asked(t, gandi, len(names))
	})
	t.Run("many missing", func(t *testing.T) {
		gandi, options := start(t, "right-token")
		for i := 0; i < len(names); i += 3 {
			gandi.RemoveZone(names[i])
		}
		examine(t, options).lines("provider p", 2).has(OK, "provider p", "195 more").has(Failed, "provider p", "z003.example", "95 more")
	})
	t.Run("refused", func(t *testing.T) {
		gandi, options := start(t, "wrong-token")
		examine(t, options).lines("provider p", 2).has(Failed, "provider p", "Check the credential").has(Skipped, "provider p", "292 more zones").omits("wrong-token")
		asked(t, gandi, maxFailuresInARow)
	})
	t.Run("goes down halfway", func(t *testing.T) {
		gandi, options := start(t, "right-token")
		gandi.Inject(ganditest.Fault{Skip: 100, Status: http.StatusBadGateway})
		examine(t, options).lines("provider p", 3).has(OK, "provider p", "95 more").has(Failed, "provider p", "502").has(Skipped, "provider p", "192 more zones")
	})
	t.Run("hangs", func(t *testing.T) {
		gandi, options := start(t, "right-token")
		gandi.Inject(ganditest.Fault{Hang: true})
		options.Timeout = 100 * time.Millisecond
		examine(t, options).lines("provider p", 2).has(Failed, "provider p", "raise --timeout").has(Skipped, "provider p", "296 more zones")
		asked(t, gandi, atOnce)
	})
}

func TestADisabledZoneIsNotRead(t *testing.T) {
	files := map[string]string{"_policy.yaml": policy("example.com"), "web.yaml": "strategy: Disabled\nzones: {example.com: {}}\n"}
	check(t, localProvider, files).passes().has(Skipped, "provider p", "no enabled zone")
}
