package webhook_test

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/errortest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/reconcile/provider/webhook"
	"github.com/zonegate/zonegate/reconcile/provider/webhook/webhooktest"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	zone  = fixture.Zone
	www   = "www.example.com"
	child = "sub.example.com"
)

var wantError = errortest.Want(regexp.MustCompile(`s3cret`))

func connect(t *testing.T, url string, options webhook.Options) *webhook.Provider {
	t.Helper()
	options.URL, options.Backoff = url, time.Millisecond
	p, err := webhook.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// serve starts a stand-in that has the zone, beside any others that the options name.
func serve(t *testing.T, options webhooktest.Options, live ...webhooktest.Endpoint) *webhooktest.Server {
	options.Zones = append(options.Zones, zone)
	server := webhooktest.NewServer(options)
	t.Cleanup(server.Close)
	server.Put(live...)
	return server
}

// start is serve with a provider that has the default options.
func start(t *testing.T, options webhooktest.Options, live ...webhooktest.Endpoint) (*webhook.Provider, *webhooktest.Server) {
	server := serve(t, options, live...)
	return connect(t, server.URL, webhook.Options{}), server
}

func endpoint(name, typ string, targets ...string) webhooktest.Endpoint {
	return webhooktest.Endpoint{Name: name, Type: typ, TTL: 300, Targets: targets}
}

// described spells each set as a line, without the values of an opaque one.
func described(sets []record.Set) []string {
	var lines []string
	for _, set := range sets {
		if set.Opaque {
			lines = append(lines, fmt.Sprint(set.Key(), " opaque"))
		} else {
			lines = append(lines, fmt.Sprint(set.Key(), " ", set.TTL, " ", set.Values))
		}
	}
	return lines
}

// plan plans the zone as an exclusive one that declares the records. otherZones are further lines under the policy's zones.
func plan(t *testing.T, p provider.Provider, otherZones, records string) *reconcile.Plan {
	t.Helper()
	policy := "zones:\n  example.com: {providers: [hook], ownership: exclusive, maxDeletes: 100}\n  " + otherZones +
		"\nteams:\n  web: {names: [example.com]}\n"
	estate := zones.Load("zones", []zones.File{
		{Path: "zones/_policy.yaml", Data: []byte(policy)},
		{Path: "zones/web.yaml", Data: []byte("zones:\n  example.com:\n    records: [" + records + "]\n")},
	}, nil)
	if record.HasErrors(estate.Problems()) {
		t.Fatal(estate.Problems())
	}
	live := fixture.Read(t, p)
	desired := render.Zone(estate.Zones[zone], "hook", render.Sources{})
	return reconcile.NewPlan(reconcile.Input{Owner: "test", Desired: desired, Live: live, Limits: p.Limits()})
}

// converge expects one apply to succeed, and to leave the next plan nothing to do.
func converge(t *testing.T, p provider.Provider, otherZones, records string) {
	t.Helper()
	if result := reconcile.Apply(t.Context(), p, plan(t, p, otherZones, records), nil); record.HasErrors(result.Problems) {
		t.Fatal(result.Problems)
	}
	if next := plan(t, p, otherZones, records); len(next.Changes) > 0 {
		t.Fatalf("the next plan would %s %s", next.Changes[0].Action, next.Changes[0].Key)
	}
}
