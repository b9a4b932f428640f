package google_test

import (
	"regexp"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider/google"
	"github.com/zonegate/zonegate/reconcile/provider/google/googletest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/errortest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
)

const (
	zone    = fixture.Zone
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

var (
	set       = fixture.Set
	fixed     = fixture.Credential
	read      = fixture.Read
	write     = fixture.Write
	wantError = errortest.Want(secrets)
)
