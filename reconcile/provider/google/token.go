package google

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"

	"golang.org/x/oauth2"
	googleauth "golang.org/x/oauth2/google"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/oauthapi"
)

const scope = "https://www.googleapis.com/auth/ndev.clouddns.readwrite"

// login uses a service account key, or Application Default Credentials if key is nil.
func login(key provider.Credential) oauthapi.Login {
	source := keySource
	if key == nil {
		source = defaultSource
	}
	return oauthapi.Login{Key: key, Source: source, Advice: "check that the key and its account still exist, and that the clock is right"}
}

func defaultSource(ctx context.Context, _ string) (oauth2.TokenSource, error) {
	source, err := googleauth.DefaultTokenSource(ctx, scope)
	if err != nil {
		return nil, fmt.Errorf("no key is configured, and Application Default Credentials failed: %s", oauthapi.Masked(err))
	}
	return source, nil
}

func keySource(ctx context.Context, key string) (oauth2.TokenSource, error) {
	config, err := googleauth.JWTConfigFromJSON([]byte(key), scope)
	if err != nil {
		return nil, errors.New(`it is not a service account key: JSON with "type": "service_account"`)
	}
	if block, _ := pem.Decode(config.PrivateKey); block != nil {
		_, pkcs8Err := x509.ParsePKCS8PrivateKey(block.Bytes)
		_, pkcs1Err := x509.ParsePKCS1PrivateKey(block.Bytes)
		if pkcs8Err == nil || pkcs1Err == nil {
			return config.TokenSource(ctx), nil
		}
	}
	return nil, errors.New("the service account key's private_key is missing or damaged")
}
