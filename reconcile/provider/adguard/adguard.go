// Package adguard is the provider for the DNS rewrites of AdGuard Home. It has been tested only against package
// adguardtest.
//
// AdGuard Home keeps one rewrite for each value, and has no transactions and no preconditions. Each Write changes one
// set, and looks at it just before.
package adguard

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/reconcile/provider/internal/overlay"
	"github.com/zonegate/zonegate/zones/record"
)

// Options configures a Provider.
type Options struct {
	// URL is the scheme and host of the web interface.
	URL string
	// Username and Password are those of the web interface. Both are left out for one that has no users.
	Username string
	Password provider.Credential
	// Backoff is the wait before the first retry. The default is half a second.
	Backoff time.Duration
}

// Provider reads and writes the rewrites of one AdGuard Home.
type Provider struct {
	api *httpapi.Client
}

var _ provider.Provider = (*Provider)(nil)

// New checks the options. It does no I/O.
func New(options Options) (*Provider, error) {
	base, err := httpapi.Origin(options.URL, "http://192.0.2.54")
	switch {
	case err != nil:
		return nil, err
	case (options.Username == "") != (options.Password == nil):
		return nil, errors.New("give both a username and a password, or neither")
	case strings.Contains(options.Username, ":"):
		return nil, errors.New("the username cannot have a colon")
	}
	api, err := httpapi.New(httpapi.Options{
		URL:        base + "/control/rewrite",
		Credential: options.basicToken,
		Anonymous:  options.Password == nil,
		Authorize:  func(header http.Header, token string) { header.Set("Authorization", "Basic "+token) },
		Explain:    explain,
		Backoff:    options.Backoff,
	})
	if err != nil {
		return nil, err
	}
	return &Provider{api: api}, nil
}

// basicToken returns the credential in the form in which it is sent, so that the client scrubs that form.
func (o Options) basicToken(ctx context.Context) (string, error) {
	password, err := o.Password(ctx)
	if err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString([]byte(o.Username + ":" + password)), nil
}

// explain passes on only the refusal of a rewrite. Any other text may be a proxy's page that repeats the password.
func explain(body []byte) httpapi.Explanation {
	if cause, found := strings.CutPrefix(string(body), "normalizing: "); found {
		return httpapi.Explanation{Message: cause}
	}
	return httpapi.Explanation{}
}

// Limits implements provider.Reader.
func (*Provider) Limits() provider.Limits {
	limits := overlay.Limits()
	limits.Rule = func(_ record.Name, set *record.Set) error {
		if set.Type == record.CNAME && set.Name.IsWildcard() {
			return errors.New("lets a wildcard CNAME override the addresses of the names below it; give the wildcard an address")
		}
		return nil
	}
	return limits
}

// Read implements provider.Reader. AdGuard Home has no zones, so none is ever missing.
func (p *Provider) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	var rewrites []rewrite
	if _, err := p.api.Do(ctx, listInto(&rewrites)); err != nil {
		return nil, err
	}
	if err := p.checkSwitch(ctx); err != nil {
		return nil, err
	}
	return slices.Collect(maps.Values(setsOf(zone, rewrites))), nil
}

func listInto(rewrites *[]rewrite) httpapi.Request {
	return httpapi.Request{Method: http.MethodGet, Path: "/list", Into: rewrites}
}

// checkSwitch fails if all rewrites are turned off, as what is listed is then not live.
func (p *Provider) checkSwitch(ctx context.Context) error {
	var settings struct {
		Enabled bool `json:"enabled"`
	}
	_, err := p.api.Do(ctx, httpapi.Request{Method: http.MethodGet, Path: "/settings", Into: &settings})
	switch {
	case httpapi.Status(err) == http.StatusNotFound: // versions before 0.107.68 have no switch
		return nil
	case err == nil && !settings.Enabled:
		return fmt.Errorf("%w: DNS rewrites are turned off; turn them on under Filters in AdGuard Home", provider.ErrUnavailable)
	}
	return err
}
