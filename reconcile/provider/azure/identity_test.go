package azure_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/azure"
	"github.com/zonegate/zonegate/reconcile/provider/azure/azuretest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
)

func TestWorkloadIdentityFollowsItsFile(t *testing.T) {
	server := serve(t, azuretest.Options{})
	file := filepath.Join(t.TempDir(), "token")
	t.Setenv("AZURE_CLIENT_SECRET", "")
	t.Setenv("AZURE_FEDERATED_TOKEN_FILE", file)
	p := connect(t, server, azure.Options{})
	_, err := p.Read(t.Context(), zone)
	wantError(t, err, provider.ErrAuth, "AZURE_FEDERATED_TOKEN_FILE: open")
	for _, assertion := range []string{"eyJ.first", "eyJ.second"} {
		server.SetProof("client_assertion", assertion)
		if err := os.WriteFile(file, []byte(assertion+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		server.RevokeTokens()
		read(t, p)
	}
	server.SetProof("client_assertion", "eyJ.third")
	server.RevokeTokens()
	_, err = p.Read(t.Context(), zone)
	wantError(t, err, provider.ErrAuth, "(invalid_client, code 700024); check the tenant, the client id, and that a federated credential")
}

func TestAccessTokenIsKeptWhileItIsGood(t *testing.T) {
	server := serve(t, azuretest.Options{})
	secret := azuretest.Secret
	p := connect(t, server, azure.Options{ClientSecret: func(context.Context) (string, error) { return secret, nil }})
	wantRequests := func(want ...string) {
		t.Helper()
		read(t, p)
		fixture.WantEqual(t, server.Methods(), want)
	}
	wantRequests("POST", "GET", "GET")
	wantRequests("GET", "GET")
	server.RevokeTokens()
	wantRequests("GET", "POST", "GET", "GET")
	secret = "rotated-s3cret"
	server.SetProof("client_secret", secret)
	wantRequests("POST", "GET", "GET")

	p, server = start(t, azuretest.Options{TokenSeconds: 9}) // the library renews ten seconds ahead
	wantRequests("POST", "GET", "POST", "GET")
}

func TestOptionsComeBeforeTheEnvironment(t *testing.T) {
	server := serve(t, azuretest.Options{})
	for _, variable := range []string{"AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET", "AZURE_FEDERATED_TOKEN_FILE"} {
		t.Setenv(variable, "other")
	}
	read(t, connect(t, server, azure.Options{TenantID: azuretest.Tenant, ClientID: azuretest.Client, ClientSecret: fixture.Credential(azuretest.Secret)}))
}

func TestIncompleteIdentityCallsNobody(t *testing.T) {
	for _, c := range []struct{ variable, value, want string }{
		{"AZURE_TENANT_ID", "", "set AZURE_TENANT_ID"},
		{"AZURE_TENANT_ID", "a/b", "AZURE_TENANT_ID: the tenant must be"},
		{"AZURE_CLIENT_ID", "", "set AZURE_CLIENT_ID"},
		{"AZURE_CLIENT_SECRET", "", "AZURE_CLIENT_SECRET or AZURE_FEDERATED_TOKEN_FILE"},
		{"AZURE_CLIENT_SECRET", " ", "it is empty"},
		{"AZURE_AUTHORITY_HOST", "no-scheme", "AZURE_AUTHORITY_HOST: the URL takes"},
	} {
		server := serve(t, azuretest.Options{})
		t.Setenv(c.variable, c.value)
		_, err := connect(t, server, azure.Options{}).Read(t.Context(), zone)
		wantError(t, err, provider.ErrAuth, c.want)
		fixture.WantEqual(t, server.Methods(), nil)
	}
}

func TestTokenServiceOutageIsNoRefusal(t *testing.T) {
	other := standin.Start(http.NotFoundHandler())
	defer other.Close()
	for want, fault := range map[string]standin.Interceptor{
		"HTTP 503":        standin.Answer(http.StatusServiceUnavailable, azuretest.Secret),
		"no access token": standin.Answer(http.StatusOK, `{}`),
		"HTTP 307": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		},
	} {
		p, server := start(t, azuretest.Options{})
		server.Intercept(standin.On(`^POST `, 1, 6, fault))
		_, err := p.Read(t.Context(), zone)
		wantError(t, err, provider.ErrUnavailable, want)
		read(t, p) // it fails once more, and is retried
	}
	fixture.WantEqual(t, other.Methods(), nil)
}
