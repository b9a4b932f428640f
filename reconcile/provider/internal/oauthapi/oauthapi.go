// Package oauthapi is httpapi for an API that takes OAuth 2 access tokens. It trades a key for a token, and keeps the
// token until it expires, the API refuses it or the key changes.
package oauthapi

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
)

const tokenTimeout = 30 * time.Second

// Login says how access tokens are obtained.
type Login struct {
	// Key gives the long-lived secret. It is read before each request. If it is nil, Source is given an empty key.
	Key provider.Credential
	// Source returns what trades the key for a token. Its error is shown as it is, so it must not quote the key.
	Source func(ctx context.Context, key string) (oauth2.TokenSource, error)
	// Advice says what to check when the token service refuses the key.
	Advice string
}

// Client talks to one API. It is safe for concurrent use.
type Client struct {
	api   *httpapi.Client
	login Login
	last  atomic.Pointer[grant]
}

// grant is an access token, with the digest of the key that it was given for.
type grant struct {
	key   [sha256.Size]byte
	token *oauth2.Token
}

// Connect is like httpapi.Hosted.Connect. It does no I/O.
func Connect(service httpapi.Hosted, origin string, login Login, perMinute int) (*Client, error) {
	api, err := service.Connect(origin, tokenFromContext, perMinute)
	if err != nil {
		return nil, err
	}
	return &Client{api: api, login: login}, nil
}

type tokenKey struct{}

// tokenFromContext gives the HTTP client the token that Once put in the context. It does not fetch the token
// itself, because the client would report an outage of the token service as a refused credential.
func tokenFromContext(ctx context.Context) (string, error) {
	token, _ := ctx.Value(tokenKey{}).(string)
	return token, nil
}

// Retry is httpapi.Client.Retry.
func (c *Client) Retry(ctx context.Context, attempt func() error) error {
	return c.api.Retry(ctx, attempt)
}

// Backoff returns the wait before the first retry.
func (c *Client) Backoff() time.Duration { return c.api.Backoff() }

// Once sends one request, for use within Retry. A token can be revoked before it expires, so a request whose
// token is refused is sent a second time with a new one.
func (c *Client) Once(ctx context.Context, request httpapi.Request) error {
	err := c.send(ctx, request)
	if httpapi.Status(err) != http.StatusUnauthorized {
		return err
	}
	c.last.Store(nil)
	return c.send(ctx, request)
}

func (c *Client) send(ctx context.Context, request httpapi.Request) error {
	token, err := c.token(ctx)
	if err != nil {
		return err
	}
	_, err = c.api.Once(context.WithValue(ctx, tokenKey{}, token), request)
	return err
}

func (c *Client) token(ctx context.Context) (string, error) {
	var key string
	var err error
	if c.login.Key != nil {
		key, err = c.login.Key(ctx)
	}
	switch {
	case ctx.Err() != nil:
		return "", fmt.Errorf("%w: not sent: %w", provider.ErrUnavailable, ctx.Err())
	case err != nil:
		return "", fmt.Errorf("%w: cannot read it: %s", provider.ErrAuth, Masked(err))
	}
	sum := sha256.Sum256([]byte(key))
	if last := c.last.Load(); last != nil && last.key == sum && last.token.Valid() {
		return last.token.AccessToken, nil
	}
	// Not every token source stops when a context ends. A fetch that we stop waiting for runs on until its own
	// timeout.
	var token *oauth2.Token
	done := make(chan error, 1)
	go func() {
		var err error
		token, err = c.login.fetch(ctx, key)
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
	c.last.Store(&grant{key: sum, token: token})
	return token.AccessToken, nil
}
