package pihole_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
	"github.com/zonegate/zonegate/reconcile/provider/pihole"
	"github.com/zonegate/zonegate/reconcile/provider/pihole/piholetest"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

const password = `pä"ss word`

var (
	nas   = fixture.Set("nas.example.com", record.A, "192.168.1.10")
	files = fixture.Set("files.example.com", record.CNAME, "nas.example.com.")
)

func connect(t *testing.T, server *piholetest.Server, password provider.Credential) *pihole.Provider {
	t.Helper()
	p, err := pihole.New(pihole.Options{URL: server.URL, Password: password, Backoff: time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func start(t *testing.T) (*piholetest.Server, *pihole.Provider) {
	server := piholetest.Start(password)
	t.Cleanup(server.Close)
	return server, connect(t, server, fixture.Credential(password))
}

func write(t *testing.T, p provider.Provider, edits ...provider.Edit) {
	t.Helper()
	if err := p.Write(t.Context(), fixture.Zone, edits); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, kind error, advice string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), advice) {
		t.Errorf("got %v, want %q with %q", err, kind, advice)
	}
}

func TestConformance(t *testing.T) {
	server, p := start(t)
	server.Configure(piholetest.Settings{Downtime: 2})
	hosts := []string{"192.168.1.1 router router.example.net # by hand", "192.168.1.2 notexample.com", "192.168.1.2 notexample.com"}
	cnames := []string{"a.example.net,b.example.net,a.example.com,60", "*.wild.example.com,router"}
	server.AddHosts(hosts...)
	server.AddCNAMEs(cnames...)
	providertest.Run(t, providertest.Harness{
		Provider: p, Zone: fixture.Zone,
		WrongCredential: connect(t, server, fixture.Credential("not-the-password")), WrongSecret: "not-the-password",
	})
	fixture.WantEqual(t, server.Hosts(), hosts)
	fixture.WantEqual(t, server.CNAMEs(), cnames)
	fixture.WantEqual(t, server.Logins(), 1)
}

func TestOtherNamesOnALineSurvive(t *testing.T) {
	server, p := start(t)
	server.AddHosts("192.168.1.10\tNAS.example.com  nas tv.example.com # nas.example.com", "192.168.1.10 nas.example.com",
		"FD00:0::1 nas.example.com", "fd00::1 nas.example.com")
	server.AddCNAMEs("files.example.com, files.example.net,NAS.example.com,60")
	write(t, p,
		provider.Edit{Before: nas, After: fixture.Set(nas.Name, record.A, "192.168.1.11")},
		provider.Edit{Before: fixture.Set(nas.Name, record.AAAA, "fd00::1"), After: fixture.Set(nas.Name, record.AAAA, "fd00::1", "fd00::2")},
		provider.Edit{Before: files})
	fixture.WantEqual(t, server.Hosts(), []string{
		"192.168.1.10 nas tv.example.com # nas.example.com", "FD00:0::1 nas.example.com", "fd00::1 nas.example.com",
		"192.168.1.11 nas.example.com", "fd00::2 nas.example.com",
	})
	fixture.WantEqual(t, server.CNAMEs(), []string{" files.example.net,NAS.example.com,60"})
}

func TestOddLinesAreRead(t *testing.T) {
	server, p := start(t)
	server.AddHosts("", "#", "192.168.1.1", "nonsense a.example.com", "192.168.1.1 # b.example.com")
	server.AddCNAMEs("", ",", "c.example.com", "d.example.com,,")
	sets := fixture.Read(t, p)
	if len(sets) != 1 || sets[0].Name != "d.example.com" || !sets[0].Opaque {
		t.Errorf("got %v, want only an opaque d.example.com", sets)
	}
}

func TestRestartsOnceAndOnlyForCNAMEs(t *testing.T) {
	server, p := start(t)
	write(t, p, provider.Edit{After: nas})
	fixture.WantEqual(t, server.Restarts(), 0)
	server.Intercept(standin.On("^PATCH", 1, 1, standin.LoseAnswer))
	write(t, p, provider.Edit{After: files}, provider.Edit{After: fixture.Set("tv.example.com", record.CNAME, "nas.example.com.")})
	fixture.WantEqual(t, server.CNAMEs(), []string{"files.example.com,nas.example.com", "tv.example.com,nas.example.com"})
	fixture.WantEqual(t, server.Restarts(), 1)
}

func TestZonesWrittenAtOnceShareASessionAndLoseNothing(t *testing.T) {
	server, p := start(t)
	var writers sync.WaitGroup
	for i := range 20 {
		zone := record.Name(fmt.Sprintf("z%d.example", i))
		writers.Go(func() {
			if err := p.Write(t.Context(), zone, []provider.Edit{{After: fixture.Set(zone, record.A, "192.168.1.1")}}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	fixture.WantEqual(t, len(server.Hosts()), 20)
	fixture.WantEqual(t, server.Logins(), 1)
}

func TestSessionIsRenewedAndEnded(t *testing.T) {
	server, p := start(t)
	server.Configure(piholetest.Settings{Downtime: 2})
	server.Intercept(standin.On("^PATCH", 1, 1, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		server.ExpireSessions()
		next.ServeHTTP(w, r)
	}))
	write(t, p, provider.Edit{After: files})
	fixture.WantEqual(t, server.Logins(), 2)
	for range 2 {
		fixture.WantEqual(t, p.Close(t.Context()), nil)
		fixture.WantEqual(t, server.Sessions(), 0)
	}
	fixture.WantEqual(t, len(fixture.Read(t, p)), 1)
	server.ExpireSessions()
	fixture.WantEqual(t, p.Close(t.Context()), nil)
}

func TestLostLoginIsNotRepeated(t *testing.T) {
	server, p := start(t)
	server.Intercept(standin.On("^POST", 1, 9, standin.LoseAnswer))
	_, err := p.Read(t.Context(), fixture.Zone)
	wantError(t, err, provider.ErrUnavailable, "cannot log in")
	fixture.WantEqual(t, server.Logins(), 1)
}

func TestWithoutAPassword(t *testing.T) {
	open := piholetest.Start("")
	defer open.Close()
	write(t, connect(t, open, nil), provider.Edit{After: nas})
	fixture.WantEqual(t, open.Hosts(), []string{"192.168.1.10 nas.example.com"})
	locked, _ := start(t)
	wantError(t, fixture.Write(t, connect(t, locked, nil), nil, nas), provider.ErrAuth, "needs a password")
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	for _, c := range []struct {
		settings piholetest.Settings
		kind     error
		advice   string
	}{
		{piholetest.Settings{AppPassword: password}, provider.ErrAuth, "turn on webserver.api.app_sudo"},
		{piholetest.Settings{TwoFactor: true}, provider.ErrAuth, "use an app password"},
		{piholetest.Settings{FromEnvironment: []string{"dns.hosts"}}, provider.ErrRefused, "take FTLCONF_dns_hosts out"},
		{piholetest.Settings{FromEnvironment: []string{"dns.cnameRecords"}}, provider.ErrRefused, "take FTLCONF_dns_cnameRecords out"},
	} {
		server, p := start(t)
		server.Configure(c.settings)
		wantError(t, p.Write(t.Context(), fixture.Zone, []provider.Edit{{After: nas}, {After: files}}), c.kind, c.advice)
		fixture.WantEqual(t, len(server.Hosts())+len(server.CNAMEs()), 0)
	}
	server, p := start(t)
	for i := range 2000 {
		server.AddHosts(fmt.Sprintf("192.168.1.1 a-long-name-%d.example.net", i))
	}
	wantError(t, fixture.Write(t, p, nil, nas), provider.ErrZoneFull, "64 KiB")
	wantError(t, fixture.Write(t, p, nas, nil), provider.ErrStale, "nas.example.com")
	for range 15 {
		fixture.Read(t, connect(t, server, fixture.Credential(password)))
	}
	wantError(t, fixture.Write(t, connect(t, server, fixture.Credential(password)), nil, nas), provider.ErrUnavailable, "max_sessions")
}

func TestIncompleteAnswerIsNoEmptyZone(t *testing.T) {
	server, p := start(t)
	for _, body := range []string{`{}`, `null`, `<html>`, `{"config":{"dns":{"hosts":[]}}}`, `{"config":{"dns":{"hosts":null,"cnameRecords":[]}}}`} {
		server.Intercept(standin.Answer(http.StatusOK, body))
		_, err := p.Read(t.Context(), fixture.Zone)
		wantError(t, err, provider.ErrUnavailable, "the answer")
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	for _, request := range []string{"^POST", "^PATCH", "^DELETE"} {
		server, p := start(t)
		secret := password
		server.Intercept(standin.On(request, 1, 99, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			if r.Method != http.MethodPost {
				secret = r.Header.Get("X-FTL-SID")
			}
			standin.Reply(w, http.StatusTeapot, map[string]any{"error": map[string]string{"message": secret, "hint": secret}})
		}))
		err := errors.Join(fixture.Write(t, p, nil, nas), p.Close(t.Context()))
		if err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: got %v", request, err)
		}
	}
}
