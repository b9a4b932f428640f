// Package vultr is the provider for Vultr DNS. It has been tested only against package vultrtest.
//
// Vultr keeps one record for each value, and has no transactions and no preconditions. Each Write
// changes one record set, and looks at it just before, which narrows the race with another writer but
// cannot close it. A set whose values differ in TTL is listed with a TTL of 0, which no team can
// declare here, so that the plan mends it.
package vultr

import (
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	defaultURL = "https://api.vultr.com"
	// Vultr allows 30 a second. The client sends a third of a minute's requests at once, so a quick
	// run can still meet a 429, which is retried.
	defaultRequestsPerMinute = 900
	// mixedTTL stands for the TTL of a set whose values disagree.
	mixedTTL   = 0
	defaultTTL = 300
)

// Options configures a Provider.
type Options struct {
	// Token is the API key of a user who may manage DNS.
	Token provider.Credential
	// URL is the API's scheme and host. The default is https://api.vultr.com.
	URL string
	// RequestsPerMinute bounds this Provider's requests; the default is 900. The waits between retries
	// scale with it, so a large value makes tests against a stand-in quick.
	RequestsPerMinute int
}

// Provider reads and writes zones at Vultr.
type Provider struct {
	api *httpapi.Client
	// recent is the zone as the last Write left it. The Write that uses it takes it out.
	recent atomic.Pointer[listing]
}

var _ provider.Provider = (*Provider)(nil)

// New checks the options. It does no I/O.
func New(options Options) (*Provider, error) {
	service := httpapi.Hosted{
		DefaultURL:               defaultURL,
		Path:                     "/v2",
		DefaultRequestsPerMinute: defaultRequestsPerMinute,
		BackoffRequests:          8,
		Explain:                  explain,
	}
	api, err := service.Connect(options.URL, options.Token, options.RequestsPerMinute)
	if err != nil {
		return nil, err
	}
	return &Provider{api: api}, nil
}

// Limits implements provider.Reader.
func (*Provider) Limits() provider.Limits { return limits() }

func limits() provider.Limits {
	return provider.Limits{
		Types:     []record.Type{record.A, record.AAAA, record.CAA, record.CNAME, record.MX, record.NS, record.SRV, record.SSHFP, record.TXT},
		MinTTL:    1,
		Rule:      checkSet,
		Public:    true,
		NeedsMark: needsMark,
	}
}

func checkSet(_ record.Name, set *record.Set) error {
	for _, value := range set.Values {
		switch {
		case set.Type == record.TXT && !isPlain(value):
			return errors.New("takes only printable ASCII in TXT, without double quotes or backslashes")
		case set.Type == record.MX && hasNoTarget(value):
			return errors.New(`takes no null MX (the target ".")`)
		case set.Type == record.CAA && strings.HasSuffix(value, ` ""`):
			return errors.New(`takes no empty CAA value; ";" forbids issuing just as well`)
		case set.Type == record.CAA && strings.Count(value, " ") > 2:
			return errors.New("takes no space in a CAA value; leave it out after the semicolon")
		}
	}
	return nil
}

// needsMark names the SRV sets with the target ".", which the first release listed as Opaque.
func needsMark(_ record.Name, set *record.Set) bool {
	return set.Type == record.SRV && slices.ContainsFunc(set.Values, hasNoTarget)
}

// hasNoTarget reports whether an MX or SRV value says that there is no such service.
func hasNoTarget(value string) bool { return strings.HasSuffix(value, " .") }

// isPlain reports whether text can stand between quotes with no escape.
func isPlain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' })
}

func explain(body []byte) httpapi.Explanation {
	var answer struct {
		Error string `json:"error"`
	}
	if json.Unmarshal(body, &answer) != nil {
		return httpapi.Explanation{}
	}
	return httpapi.Explanation{Message: answer.Error}
}

func recordsPath(zone record.Name) string {
	return "/domains/" + url.PathEscape(string(zone)) + "/records"
}

func recordPath(zone record.Name, id string) string {
	return recordsPath(zone) + "/" + url.PathEscape(id)
}
