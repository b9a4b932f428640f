package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/reconcile/provider/internal/oauthapi"
)

const defaultAuthority = "https://login.microsoftonline.com"

var (
	tenantName   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.-]*$`)
	errBadTenant = errors.New("the tenant must be a tenant's id or domain, like acme.onmicrosoft.com")
)

// identity is who we are to Microsoft Entra ID, and how we prove it.
type identity struct {
	authority, tenant, client, scope string
	// secret is nil for a workload identity, whose proof is the service account token in tokenFile.
	secret    provider.Credential
	tokenFile string
}

// newIdentity completes the options from the variables that Azure's own tools read, and like them prefers a secret.
func newIdentity(options Options, scope string) identity {
	id := identity{
		authority: cmp.Or(os.Getenv("AZURE_AUTHORITY_HOST"), defaultAuthority),
		tenant:    cmp.Or(options.TenantID, os.Getenv("AZURE_TENANT_ID")),
		client:    cmp.Or(options.ClientID, os.Getenv("AZURE_CLIENT_ID")),
		scope:     scope,
		secret:    options.ClientSecret,
		tokenFile: os.Getenv("AZURE_FEDERATED_TOKEN_FILE"),
	}
	if secret := os.Getenv("AZURE_CLIENT_SECRET"); id.secret == nil && secret != "" {
		id.secret = func(context.Context) (string, error) { return secret, nil }
	}
	return id
}

func (id identity) login() oauthapi.Login {
	if id.secret != nil {
		return oauthapi.Login{Key: id.secret, Source: id.source, Advice: "check the tenant, the client id, and that the secret has not expired"}
	}
	return oauthapi.Login{
		Key:    id.readTokenFile,
		Source: id.source,
		Advice: "check the tenant, the client id, and that a federated credential names this cluster and service account",
	}
}

// readTokenFile reads the file anew each time, since Kubernetes replaces the token before it expires.
func (id identity) readTokenFile(context.Context) (string, error) {
	if id.tokenFile == "" {
		return "", errors.New("there is none; give clientSecret, or set AZURE_CLIENT_SECRET or AZURE_FEDERATED_TOKEN_FILE")
	}
	token, err := os.ReadFile(id.tokenFile)
	if err != nil {
		return "", fmt.Errorf("AZURE_FEDERATED_TOKEN_FILE: %w", err)
	}
	return string(token), nil
}

// source trades the proof, which is the secret or the service account token, for access tokens.
func (id identity) source(ctx context.Context, proof string) (oauth2.TokenSource, error) {
	proof = strings.TrimSpace(proof)
	authority, err := httpapi.Origin(id.authority, defaultAuthority)
	switch {
	case err != nil:
		return nil, fmt.Errorf("AZURE_AUTHORITY_HOST: %w", err)
	case id.tenant == "":
		return nil, errors.New("no tenant is named; give tenantID, or set AZURE_TENANT_ID")
	case !tenantName.MatchString(id.tenant):
		return nil, fmt.Errorf("AZURE_TENANT_ID: %w", errBadTenant)
	case id.client == "":
		return nil, errors.New("no client is named; give clientID, or set AZURE_CLIENT_ID")
	case proof == "":
		return nil, errors.New("it is empty")
	}
	config := clientcredentials.Config{
		ClientID:  id.client,
		TokenURL:  authority + "/" + id.tenant + "/oauth2/v2.0/token",
		Scopes:    []string{id.scope},
		AuthStyle: oauth2.AuthStyleInParams,
	}
	if id.secret != nil {
		config.ClientSecret = proof
	} else {
		config.EndpointParams = url.Values{
			"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"},
			"client_assertion":      {proof},
		}
	}
	return config.TokenSource(ctx), nil
}
