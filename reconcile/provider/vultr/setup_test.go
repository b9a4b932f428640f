package vultr_test

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/vultr"
	"github.com/zonegate/zonegate/reconcile/provider/vultr/vultrtest"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	zone  = "example.com"
	www   = "www.example.com"
	token = "s3cret-token"
)

var secrets = regexp.MustCompile(`s3cret`)

func connect(t *testing.T, server *vultrtest.Server, credential provider.Credential, perMinute int) *vultr.Provider {
	t.Helper()
	p, err := vultr.New(vultr.Options{Token: credential, URL: server.URL, RequestsPerMinute: perMinute})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func start(t *testing.T, options vultrtest.Options, live ...vultrtest.Record) (*vultr.Provider, *vultrtest.Server) {
	options.Token = token
	server := vultrtest.NewServer(options)
	t.Cleanup(server.Close)
	server.Put(zone, live...)
	return connect(t, server, fixed(token), 10_000_000), server
}

func set(name record.Name, typ record.Type, values ...string) *record.Set {
	return new(record.NewSet(name, typ, 300, values...))
}

func fixed(secret string) provider.Credential {
	return func(context.Context) (string, error) { return secret, nil }
}

func read(t *testing.T, p provider.Provider) []record.Set {
	t.Helper()
	sets, err := p.Read(t.Context(), zone)
	if err != nil {
		t.Fatal(err)
	}
	return sets
}

func write(t *testing.T, p provider.Provider, before, after *record.Set) error {
	return p.Write(t.Context(), zone, []provider.Edit{{Before: before, After: after}})
}

// wantError expects one kind of error and no other, or none.
func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || err != nil && (!strings.Contains(err.Error(), text) || secrets.MatchString(err.Error())) {
		t.Errorf("got %v; want %v with %q and no secret", err, kind, text)
	}
	for _, other := range []error{provider.ErrAuth, provider.ErrRefused, provider.ErrStale, provider.ErrUnavailable} {
		if errors.Is(err, other) && !errors.Is(kind, other) {
			t.Errorf("%v is also %q", err, other)
		}
	}
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
