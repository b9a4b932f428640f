// Package route53 is the provider for Amazon Route 53. It has been tested only against package route53test and moto.
//
// A Write is one change batch. It deletes each old set by its exact values and creates the new one, so
// it fails whole if someone else changed a set first. Sets with a routing policy, a health check or a
// traffic policy are Opaque.
package route53

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/route53"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	defaultURL = "https://route53.amazonaws.com"
	// An account may make ten requests a second; half is left to its other clients.
	defaultRequestsPerMinute = 300
)

var zoneIDPattern = regexp.MustCompile(`^[A-Z0-9]{1,32}$`)

// Options configures a Provider. All of it is optional.
type Options struct {
	// URL is the API's scheme and host. The default is Route 53's own.
	URL string
	// Profile names a profile in the shared AWS configuration.
	Profile string
	// AccessKeyID and SecretAccessKey go together. Without them, the SDK's usual chain is loaded on first use.
	AccessKeyID, SecretAccessKey provider.Credential
	// Private selects private hosted zones instead of public ones.
	Private bool
	// ZoneIDs names the hosted zone, where several of one kind share a name.
	ZoneIDs map[record.Name]string
	// RequestsPerMinute bounds this Provider's requests; the default is 300. The waits between retries
	// scale with it, so a large value makes tests against a stand-in quick.
	RequestsPerMinute int
}

// Provider reads and writes hosted zones at Route 53.
type Provider struct {
	private    bool
	configured map[record.Name]string
	keys       *keySource
	api        *httpapi.Client
	client     *sdk.Client
	pace       *pace
	known      knownZones
}

var _ provider.Provider = (*Provider)(nil)

// New checks the options. It does no I/O.
func New(options Options) (*Provider, error) {
	switch {
	case (options.AccessKeyID == nil) != (options.SecretAccessKey == nil):
		return nil, errors.New("give both the access key id and the secret access key, or neither")
	case options.AccessKeyID != nil && options.Profile != "":
		return nil, errors.New("give a profile or an access key, not both")
	}
	configured := make(map[record.Name]string, len(options.ZoneIDs))
	for zone, id := range options.ZoneIDs {
		configured[zone] = bareID(id)
		if !zoneIDPattern.MatchString(configured[zone]) {
			return nil, fmt.Errorf("the id of %s must be a hosted zone id, like Z0123456789ABCDEFGHIJ, not %.60q", zone, id)
		}
	}
	perMinute := cmp.Or(options.RequestsPerMinute, defaultRequestsPerMinute)
	backoff := 3 * time.Minute / time.Duration(perMinute) // the time that three requests may take
	api, err := httpapi.New(httpapi.Options{
		URL:               cmp.Or(options.URL, defaultURL),
		Credential:        secretInUse,
		RequestsPerMinute: perMinute,
		Backoff:           backoff,
	})
	if err != nil {
		return nil, err
	}
	settings := sdk.Options{
		AppID: "zonegate",
		// The SDK's retries would hide that an earlier attempt may have been made.
		Retryer:    aws.NopRetryer{},
		HTTPClient: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}
	if options.URL != "" {
		settings.BaseEndpoint = aws.String(strings.TrimRight(options.URL, "/"))
	}
	return &Provider{
		private: options.Private, configured: configured, api: api, client: sdk.New(settings),
		keys: &keySource{id: options.AccessKeyID, secret: options.SecretAccessKey, profile: options.Profile},
		pace: newPace(perMinute, backoff),
	}, nil
}
