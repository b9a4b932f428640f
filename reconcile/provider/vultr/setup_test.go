package vultr_test

import (
	"context"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/errortest"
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

var wantError = errortest.Want(secrets)

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
