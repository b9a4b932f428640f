package google

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	googleauth "golang.org/x/oauth2/google"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
)

const (
	scope        = "https://www.googleapis.com/auth/ndev.clouddns.readwrite"
	tokenTimeout = 30 * time.Second
)

// tokens trades a key for access tokens, and keeps one until it expires or the key changes.
type tokens struct {
	key  provider.Credential // nil for Application Default Credentials
	last atomic.Pointer[grant]
}

type grant struct {
	key   [sha256.Size]byte
	token *oauth2.Token
}

func (t *tokens) get(ctx context.Context) (string, error) {
	var key string
	var err error
	if t.key != nil {
		key, err = t.key(ctx)
	}
	switch {
	case ctx.Err() != nil:
		return "", fmt.Errorf("%w: not sent: %w", provider.ErrUnavailable, ctx.Err())
	case err != nil:
		return "", fmt.Errorf("%w: cannot read it: %s", provider.ErrAuth, masked(err))
	}
	sum := sha256.Sum256([]byte(key))
	if last := t.last.Load(); last != nil && last.key == sum && last.token.Valid() {
		return last.token.AccessToken, nil
	}
	// The library does not stop when a context ends. A fetch that we stop waiting for runs on until its own
	// timeout.
	var token *oauth2.Token
	done := make(chan error, 1)
	go func() {
		var err error
		token, err = t.fetch(ctx, key)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", fmt.Errorf("%w: no access token: %w", provider.ErrUnavailable, ctx.Err())
	case err := <-done:
		if err != nil {
			return "", err
		}
	}
	t.last.Store(&grant{sum, token})
	return token.AccessToken, nil
}

func (t *tokens) fetch(ctx context.Context, key string) (*oauth2.Token, error) {
	source, err := t.source(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{
		Timeout:       tokenTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}), key)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", provider.ErrAuth, err)
	}
	token, err := source.Token()
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, tokenRefusal(answer)
	}
	switch {
	case err != nil:
		return nil, httpapi.Transient("no access token: %s", masked(err))
	case token.AccessToken == "":
		return nil, httpapi.Transient("the token service's answer holds no access token")
	}
	return token, nil
}

func (t *tokens) source(ctx context.Context, key string) (oauth2.TokenSource, error) {
	if t.key == nil {
		source, err := googleauth.DefaultTokenSource(ctx, scope)
		if err != nil {
			return nil, fmt.Errorf("no key is configured, and Application Default Credentials failed: %s", masked(err))
		}
		return source, nil
	}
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

var errorCode = regexp.MustCompile(`^[a-z_]{1,30}$`)

// tokenRefusal reports the status and the code alone: the rest of the answer may repeat the request.
func tokenRefusal(answer *oauth2.RetrieveError) error {
	status := answer.Response.StatusCode
	text := fmt.Sprintf("the token service answered HTTP %d", status)
	var body struct {
		Error string `json:"error"`
	}
	if json.Unmarshal(answer.Body, &body) == nil && errorCode.MatchString(body.Error) {
		text += " (" + body.Error + ")"
	}
	if status/100 != 4 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		return httpapi.Transient("%s", text)
	}
	return fmt.Errorf("%w: %s; check that the key and its account still exist, and that the clock is right", provider.ErrAuth, text)
}

var secretLike = regexp.MustCompile(`ya29\.[\w.-]+|[\w+=-]{32,}`)

// masked gives a library's error without whatever looks like a token or a part of a key.
func masked(err error) string { return secretLike.ReplaceAllString(err.Error(), "[redacted]") }
