package google_test

import (
	"context"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/google"
	"github.com/zonegate/zonegate/reconcile/provider/google/googletest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/errortest"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	zone    = "example.com"
	www     = "www.example.com"
	managed = "example-com"
	project = "acme"
)

// secrets matches an access token, a signed assertion or a private key.
var secrets = regexp.MustCompile(`ya29|eyJ|MII|s3cret`)

// connect uses the stand-in's key unless given another, so that nothing looks for default credentials.
func connect(t *testing.T, server *googletest.Server, options google.Options) *google.Provider {
	t.Helper()
	options.Project, options.URL, options.RequestsPerMinute = project, server.URL, 10_000_000
	if options.Credentials == nil {
		options.Credentials = fixed(server.Key(googletest.Account))
	}
	p, err := google.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func start(t *testing.T, options googletest.Options, live ...googletest.Set) (*google.Provider, *googletest.Server) {
	options.Project = project
	server := googletest.NewServer(options)
	t.Cleanup(server.Close)
	server.AddZone(managed, zone, false)
	server.Put(managed, live...)
	return connect(t, server, google.Options{}), server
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
