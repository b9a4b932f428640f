package vultr_test

import (
	"regexp"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/errortest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/reconcile/provider/vultr"
	"github.com/zonegate/zonegate/reconcile/provider/vultr/vultrtest"
)

const (
	zone  = fixture.Zone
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

var (
	set       = fixture.Set
	fixed     = fixture.Credential
	read      = fixture.Read
	write     = fixture.Write
	wantError = errortest.Want(secrets)
)
