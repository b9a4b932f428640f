package azure_test

import (
	"cmp"
	"regexp"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider/azure"
	"github.com/zonegate/zonegate/reconcile/provider/azure/azuretest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/errortest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
)

const (
	zone = fixture.Zone
	www  = "www.example.com"
)

var (
	set       = fixture.Set
	read      = fixture.Read
	write     = fixture.Write
	wantError = errortest.Want(regexp.MustCompile(`s3cret|eyJ`))
	services  = map[string]bool{"public": false, "private": true}
)

// serve starts a stand-in, and sets every variable that the provider reads, so that it talks to nothing else.
func serve(t *testing.T, options azuretest.Options, live ...azuretest.Set) *azuretest.Server {
	server := azuretest.NewServer(options, zone)
	t.Cleanup(server.Close)
	server.Put(zone, live...)
	t.Setenv("AZURE_AUTHORITY_HOST", server.URL+"/")
	t.Setenv("AZURE_TENANT_ID", azuretest.Tenant)
	t.Setenv("AZURE_CLIENT_ID", azuretest.Client)
	t.Setenv("AZURE_CLIENT_SECRET", azuretest.Secret)
	t.Setenv("AZURE_FEDERATED_TOKEN_FILE", "")
	return server
}

func connect(t *testing.T, server *azuretest.Server, options azure.Options) *azure.Provider {
	t.Helper()
	options.Subscription, options.ResourceGroup, options.URL = azuretest.Subscription, azuretest.ResourceGroup, server.URL
	options.RequestsPerMinute = cmp.Or(options.RequestsPerMinute, 100_000_000)
	p, err := azure.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func start(t *testing.T, options azuretest.Options, live ...azuretest.Set) (*azure.Provider, *azuretest.Server) {
	server := serve(t, options, live...)
	return connect(t, server, azure.Options{Private: options.Private}), server
}

// address is an A set of a public zone.
func address(name, ip string) azuretest.Set {
	return azuretest.Set{Name: name, Type: "A", Properties: `{"ARecords":[{"ipv4Address":"` + ip + `"}],"TTL":300}`}
}
