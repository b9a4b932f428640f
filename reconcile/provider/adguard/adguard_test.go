package adguard_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/adguard"
	"github.com/zonegate/zonegate/reconcile/provider/adguard/adguardtest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	password = "pä:ss word"
	nas      = "nas.example.com"
)

type rewrites = []adguardtest.Rewrite

func connect(t *testing.T, server *adguardtest.Server, password string) *adguard.Provider {
	t.Helper()
	p, err := adguard.New(adguard.Options{URL: server.URL, Username: "admin", Password: fixture.Credential(password), Backoff: time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func start(t *testing.T) (*adguardtest.Server, *adguard.Provider) {
	server := adguardtest.Start("admin", password)
	t.Cleanup(server.Close)
	return server, connect(t, server, password)
}

func TestConformance(t *testing.T) {
	for name, old := range map[string]bool{"current": false, "old": true} {
		t.Run(name, func(t *testing.T) {
			server, p := start(t)
			server.Configure(adguardtest.Settings{Old: old})
			others := rewrites{
				{Domain: "notexample.com", Answer: "192.0.2.1"}, {Domain: "notexample.com", Answer: "192.0.2.1"},
				{Domain: "through.example.com", Answer: "A"}, {Domain: "self.example.com", Answer: "self.example.com"},
				{Domain: "a.example.com.", Answer: "192.0.2.1"},
			}
			if !old {
				others = append(others, adguardtest.Rewrite{Domain: "off.example.com", Answer: "192.0.2.1", Disabled: true})
			}
			server.Add(others...)
			providertest.Run(t, providertest.Harness{
				Provider: p, Zone: fixture.Zone,
				SkipBulk:        true, // there are no batches or pages to fill, and each write reads the whole list
				WrongCredential: connect(t, server, "not-the-password"), WrongSecret: "not-the-password",
			})
			fixture.WantEqual(t, server.Rewrites(), others)
		})
	}
}

// The write makes three changes: an addition, a deletion, and the return of the disabled rewrite. Number 0 loses none.
func TestDuplicatesAndDisabledRewritesSurviveALostAnswer(t *testing.T) {
	kept, off := adguardtest.Rewrite{Domain: nas, Answer: "FD00:0::1"}, adguardtest.Rewrite{Domain: nas, Answer: "fd00::2", Disabled: true}
	for lost := range int32(4) {
		server, p := start(t)
		server.Add(kept, off, adguardtest.Rewrite{Domain: nas, Answer: "fd00::2"}, kept, adguardtest.Rewrite{Domain: nas, Answer: "fd00::2"})
		server.Intercept(standin.On("^POST", lost, lost, standin.LoseAnswer))
		err := fixture.Write(t, p, fixture.Set(nas, record.AAAA, "fd00::1", "fd00::2"), fixture.Set(nas, record.AAAA, "fd00::1", "fd00::3"))
		fixture.WantEqual(t, err, nil)
		fixture.WantEqual(t, server.Rewrites(), rewrites{kept, kept, {Domain: nas, Answer: "fd00::3"}, off})
	}
}

func TestPassThroughIsNeverWritten(t *testing.T) {
	server, p := start(t)
	live := rewrites{{Domain: nas, Answer: "A"}, {Domain: nas, Answer: "192.168.1.10"}}
	server.Add(live...)
	if sets := fixture.Read(t, p); len(sets) != 1 || !sets[0].Opaque || sets[0].Type != record.A {
		t.Errorf("got %v, want one opaque A", sets)
	}
	if err := fixture.Write(t, p, fixture.Set(nas, record.A, "192.168.1.10"), nil); !errors.Is(err, provider.ErrStale) {
		t.Errorf("got %v, want %q", err, provider.ErrStale)
	}
	fixture.WantEqual(t, server.Rewrites(), live)
}

func TestRefusalMeansThatNothingChanged(t *testing.T) {
	for refused, want := range map[int32]error{1: provider.ErrRefused, 2: provider.ErrUnavailable} {
		server, p := start(t)
		server.Intercept(standin.On("^POST", refused, refused, standin.Answer(http.StatusBadRequest, "no: "+password)))
		err := fixture.Write(t, p, nil, fixture.Set(nas, record.A, "192.168.1.10", "192.168.1.11"))
		if !errors.Is(err, want) || errors.Is(err, provider.ErrRefused) != (len(server.Rewrites()) == 0) || strings.Contains(err.Error(), password) {
			t.Errorf("request %d: got %v with %v, want %q", refused, err, server.Rewrites(), want)
		}
	}
}

func TestUnreadable(t *testing.T) {
	server, p := start(t)
	server.Configure(adguardtest.Settings{RewritesOff: true})
	if _, err := p.Read(t.Context(), fixture.Zone); !errors.Is(err, provider.ErrUnavailable) || !strings.Contains(err.Error(), "turned off") {
		t.Errorf("with rewrites off: got %v", err)
	}
	server.Configure(adguardtest.Settings{})
	for _, body := range []string{`null`, `{}`, `<html>`, `[{"domain":`} {
		server.Intercept(standin.On("/list", 1, 9, standin.Answer(http.StatusOK, body)))
		if _, err := p.Read(t.Context(), fixture.Zone); !errors.Is(err, provider.ErrUnavailable) {
			t.Errorf("%s: got %v", body, err)
		}
	}
}

func TestUsernameAndPasswordGoTogether(t *testing.T) {
	open := adguardtest.Start("", "")
	defer open.Close()
	if _, err := adguard.New(adguard.Options{URL: open.URL, Username: "admin"}); err == nil {
		t.Error("a username alone is taken")
	}
	p, err := adguard.New(adguard.Options{URL: open.URL})
	fixture.WantEqual(t, err, nil)
	fixture.WantEqual(t, fixture.Write(t, p, nil, fixture.Set(nas, record.A, "192.168.1.10")), nil)
}
