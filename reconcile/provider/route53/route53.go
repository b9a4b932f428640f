// Package route53 is the provider for Amazon Route 53. It has been tested only against package route53test.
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
	"sync"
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
	maxValues                = 400
	maxValueLength           = 4000
	// A batch contains 32,000 characters and 1,000 values. Charging each value at least 32 keeps to both.
	batchBudget  = 32000
	minValueCost = batchBudget / 1000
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

	mu sync.Mutex
	// lastRead contains the hosted zone that each zone was last read from, which is where its edits belong.
	lastRead map[record.Name]string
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
	api, err := httpapi.New(httpapi.Options{
		URL:               cmp.Or(options.URL, defaultURL),
		Credential:        secretInUse,
		RequestsPerMinute: perMinute,
		Backoff:           3 * time.Minute / time.Duration(perMinute), // the time that three requests may take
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
		keys:     &keySource{id: options.AccessKeyID, secret: options.SecretAccessKey, profile: options.Profile},
		lastRead: map[record.Name]string{},
	}, nil
}

// Limits implements provider.Reader.
func (p *Provider) Limits() provider.Limits {
	return provider.Limits{
		Types:     provider.TypesExcept(record.DNAME, record.LOC),
		MaxValues: maxValues,
		Rule:      checkSet,
		Store:     func(want record.Set, _ []*record.Set) record.Set { return *asStored(&want) },
		Batch:     provider.Batch{Budget: batchBudget, Cost: func(edit provider.Edit) int { return cost(edit.Before) + cost(edit.After) }},
		Public:    !p.private,
	}
}

func checkSet(_ record.Name, set *record.Set) error {
	if set.Type == record.NS && set.Name.IsWildcard() {
		return errors.New("takes no NS at a wildcard")
	}
	for _, value := range spellValues(set) {
		if set.Type == record.ALIAS && aliasZone(value) == "" {
			return fmt.Errorf("takes ALIAS only to an AWS load balancer in a known region or to CloudFront, not to %s; use a CNAME, or A and AAAA", value)
		}
		if len(value) > maxValueLength {
			return fmt.Errorf("takes a value of at most %d characters, quotes and escapes included, not %d", maxValueLength, len(value))
		}
	}
	// An update sends the old set and the new one in one batch.
	if size := cost(set); size > batchBudget/2 {
		return fmt.Errorf("takes a set of at most %d characters, counting at least %d a value, not %d", batchBudget/2, minValueCost, size)
	}
	return nil
}

// cost is a set's share of a batch.
func cost(set *record.Set) int {
	if set == nil {
		return 0
	}
	var values []string
	if set.Stored != nil {
		values = set.Stored.Values
	} else {
		values = spellValues(set)
	}
	total := 0
	for _, value := range values {
		if set.Type == record.ALIAS {
			total += 2 * max(len(dualStack)+len(value), minValueCost) // an A and an AAAA
		} else {
			total += max(len(value), minValueCost)
		}
	}
	return total
}
