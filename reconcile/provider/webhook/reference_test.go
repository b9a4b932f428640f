package webhook_test

import (
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/reconcile/provider/internal/testserver"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/reconcile/provider/webhook"
	"github.com/zonegate/zonegate/zones/record"
)

// referenceProgram is external-dns's own server. .ci/run builds it from the module in internal/referenceserver.
const referenceProgram = "external-dns-webhook"

// startReference returns the URL of a real server. With no further arguments it keeps its zones in memory.
func startReference(t *testing.T, zones string, args ...string) (url string) {
	t.Helper()
	program, err := testserver.LookPath(referenceProgram)
	if err != nil {
		testserver.Missing(t, referenceProgram+", which is built from internal/referenceserver,")
	}
	testserver.Keep(t, func() (*testserver.Process, error) {
		addr, err := testserver.FreeAddr()
		if err != nil {
			return nil, err
		}
		url = "http://" + addr.String()
		listening := func() bool {
			conn, err := net.Dial("tcp", addr.String())
			return err == nil && conn.Close() == nil
		}
		return testserver.Start(filepath.Join(t.TempDir(), "log"), listening, program,
			slices.Concat([]string{"-listen", addr.String(), "-zones", zones}, args)...)
	})
	return url
}

// startBeforeBIND is startReference with the rfc2136 provider.
func startBeforeBIND(t *testing.T, bind *bindtest.Server, zones string) (url string) {
	t.Helper()
	_, port, _ := strings.Cut(bind.Addr, ":")
	return startReference(t, zones, "-bind-port", port, "-key-name", bind.KeyName, "-key-secret", bind.Secret, "-key-algorithm", bind.Algorithm)
}

func served(t *testing.T, bind *bindtest.Server, zone record.Name) []string {
	t.Helper()
	sets, err := bind.Sets(zone)
	if err != nil {
		t.Fatal(err)
	}
	return described(sets)
}

func TestConformanceWithRealServerInMemory(t *testing.T) {
	p := connect(t, startReference(t, zone), webhook.Options{Types: webhook.Types(), Zones: []record.Name{zone}})
	providertest.Run(t, providertest.Harness{Provider: p, Zone: zone, MissingZone: "missing.test"})
}

func TestConformanceWithRealServerBeforeBIND(t *testing.T) {
	bind := bindtest.StartWith(t, bindtest.Config{Zones: []bindtest.Zone{{Name: zone}}, Lax: true})
	types := []record.Type{record.A, record.AAAA, record.CNAME, record.NS, record.PTR, record.TXT}
	p := connect(t, startBeforeBIND(t, bind, zone), webhook.Options{Types: types, Zones: []record.Name{zone}, Quoting: webhook.Stripped})
	providertest.Run(t, providertest.Harness{
		Provider: p, Zone: zone, MissingZone: "missing.test",
		// The read-back comes through the same server, so BIND is asked too.
		Check: func(t *testing.T) { fixture.WantEqual(t, described(fixture.Read(t, p)), served(t, bind, zone)) },
	})
}

func TestRealServersChildZoneSurvivesAnExclusiveParent(t *testing.T) {
	bind := bindtest.StartWith(t, bindtest.Config{Zones: []bindtest.Zone{
		{Name: zone, Text: "stray A 192.0.2.9"},
		{Name: child, Text: "@ A 192.0.2.2\napp A 192.0.2.3"},
	}})
	p := connect(t, startBeforeBIND(t, bind, zone+","+child), webhook.Options{})
	converge(t, p, "", "{name: www, type: A, ttl: 300, values: [192.0.2.1]}")
	fixture.WantEqual(t, served(t, bind, zone), []string{"www.example.com A 300 [192.0.2.1]"})
	fixture.WantEqual(t, served(t, bind, child), []string{"app.sub.example.com A 300 [192.0.2.3]", "sub.example.com A 300 [192.0.2.2]"})
}

func TestRealServerThatCannotTransferIsNotAnEmptyZone(t *testing.T) {
	bind := bindtest.Start(t, zone)
	wrongKey := *bind
	wrongKey.Secret = "d3Jvbmc="
	_, err := connect(t, startBeforeBIND(t, &wrongKey, zone), webhook.Options{}).Read(t.Context(), zone)
	wantError(t, err, provider.ErrUnavailable, "the listing is null")
}

func TestRealServerIsNotGivenASecondTextWhileItsQuotingIsUnknown(t *testing.T) {
	bind := bindtest.StartWith(t, bindtest.Config{Zones: []bindtest.Zone{{Name: zone, Text: `@ TXT "v=spf1 -all"`}}})
	url := startBeforeBIND(t, bind, zone)
	const records = `{name: "@", type: TXT, ttl: 300, values: ["v=spf1 mx -all"]}`

	p := connect(t, url, webhook.Options{})
	problems := reconcile.Apply(t.Context(), p, plan(t, p, "", records), nil).Problems
	if !slices.ContainsFunc(problems, func(p record.Problem) bool { return strings.Contains(p.String(), "the key txt") }) {
		t.Errorf("no problem names the setting: %v", problems)
	}
	fixture.WantEqual(t, served(t, bind, zone), []string{"example.com TXT 300 [v=spf1 -all]"})

	converge(t, connect(t, url, webhook.Options{Quoting: webhook.Stripped}), "", records)
	fixture.WantEqual(t, served(t, bind, zone), []string{"example.com TXT 300 [v=spf1 mx -all]"})
}
