// Package gandi is the provider for Gandi LiveDNS. It has been tested only against package ganditest.
//
// LiveDNS has no transactions and no preconditions. Each Write changes one record set, and looks at it
// just before, which narrows the race with another writer but cannot close it.
//
// go-gandi gives the API's addresses and the shapes of its bodies. Its client sends nothing: it drops the reason for
// a refusal whose Content-Type has a charset, as Gandi's have, takes no context, and calls a redirect a success.
package gandi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-gandi/go-gandi/config"
	"github.com/go-gandi/go-gandi/types"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	minTTL         = 300
	maxTTL         = 2592000
	defaultTTL     = 10800
	maxValueLength = 16384
	// Gandi allows 1,000 a minute from one address.
	defaultRequestsPerMinute = 900
)

// Options configures a Provider.
type Options struct {
	// Token is a personal access token that may manage the domains' technical configuration.
	Token provider.Credential
	// URL is the API's scheme and host. The default is https://api.gandi.net.
	URL string
	// RequestsPerMinute bounds this Provider's requests; the default is 900. The waits between retries
	// scale with it, so a large value makes tests against a stand-in quick.
	RequestsPerMinute int
}

// Provider reads and writes zones at Gandi LiveDNS.
type Provider struct {
	api       *httpapi.Client
	spellings *spellings
}

var (
	_ provider.Provider   = (*Provider)(nil)
	_ provider.NameReader = (*Provider)(nil)
)

// New checks the options. It does no I/O.
func New(options Options) (*Provider, error) {
	service := httpapi.Hosted{
		DefaultURL:               config.APIURL,
		Path:                     "/v5/livedns",
		DefaultRequestsPerMinute: defaultRequestsPerMinute,
		BackoffRequests:          8,
		Explain:                  explain,
	}
	api, err := service.Connect(options.URL, options.Token, options.RequestsPerMinute)
	if err != nil {
		return nil, err
	}
	return &Provider{api: api, spellings: new(spellings)}, nil
}

// Limits implements provider.Reader.
func (*Provider) Limits() provider.Limits {
	return provider.Limits{
		Types:  provider.TypesExcept(record.DHCID, record.SMIMEA, record.URI),
		MinTTL: minTTL,
		MaxTTL: maxTTL,
		Rule:   checkSet,
		Public: true,
	}
}

func checkSet(zone record.Name, set *record.Set) error {
	if set.Type == record.ALIAS && set.Name != zone {
		return errors.New("takes ALIAS only at the apex; use a CNAME below it")
	}
	for _, text := range set.ZoneText() {
		if len(text) > maxValueLength {
			return fmt.Errorf("takes a value of at most %d characters, quotes and escapes included, not %d", maxValueLength, len(text))
		}
	}
	return nil
}

// codeNoSuchRecord is the object of a 404 about a record. A zone that is missing, or that the token may not see, gives another.
const codeNoSuchRecord httpapi.Code = "dns-record"

// explain reads both of Gandi's error shapes.
func explain(body []byte) httpapi.Explanation {
	var answer types.StandardResponse
	if json.Unmarshal(body, &answer) != nil {
		return httpapi.Explanation{}
	}
	var causes []string
	if answer.Message != "" {
		causes = append(causes, answer.Message)
	}
	for _, cause := range answer.Errors {
		causes = append(causes, cause.Name+": "+cause.Description)
	}
	return httpapi.Explanation{Message: cmp.Or(strings.Join(causes, ", "), answer.Cause), Codes: []httpapi.Code{httpapi.Code(answer.Object)}}
}

// segment escapes one part of a path. "*" stays as it is, which Gandi is known to take.
func segment[S ~string](text S) string {
	return strings.ReplaceAll(url.PathEscape(string(text)), "%2A", "*")
}

// explainMissingZone adds the likely cause to a 404 that can only be about the zone.
func explainMissingZone(err error) error {
	if httpapi.Status(err) == http.StatusNotFound {
		return fmt.Errorf("%w; check that the domain uses LiveDNS and belongs to the token's organisation", err)
	}
	return err
}
