// Package cloudflare is the provider for Cloudflare DNS. It has been tested only against package
// cloudflaretest.
//
// Each Write is one transaction. Cloudflare has no preconditions, so Write looks at the sets just
// before, which narrows the race with another writer but cannot close it.
package cloudflare

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
)

const (
	defaultURL = "https://api.cloudflare.com"
	// autoTTL is how the API spells the automatic TTL, and autoSeconds what that comes to.
	autoTTL     = 1
	autoSeconds = 300
	// maxBatch is the Free plan's bound on the records in one batch.
	maxBatch = 200
	// Cloudflare allows a user 1,200 in five minutes, the dashboard included, and then blocks for five.
	defaultRequestsPerMinute = 200
)

// Options configures a Provider.
type Options struct {
	// Token is an API token with the permissions Zone:Read and DNS:Edit for the zones.
	Token provider.Credential
	// URL is the API's scheme and host. The default is https://api.cloudflare.com.
	URL string
	// RequestsPerMinute bounds this Provider's requests; the default is 200. The waits between retries
	// scale with it, so a large value makes tests against a stand-in quick.
	RequestsPerMinute int
}

// Provider reads and writes zones at Cloudflare.
type Provider struct {
	api     *httpapi.Client
	learned *learned
	zones   *knownZones
}

var (
	_ provider.Provider   = (*Provider)(nil)
	_ provider.NameReader = (*Provider)(nil)
)

// New checks the options. It does no I/O.
func New(options Options) (*Provider, error) {
	service := httpapi.Hosted{
		DefaultURL:               defaultURL,
		Path:                     "/client/v4",
		DefaultRequestsPerMinute: defaultRequestsPerMinute,
		BackoffRequests:          2,
		Explain:                  explain,
	}
	api, err := service.Connect(options.URL, options.Token, options.RequestsPerMinute)
	if err != nil {
		return nil, err
	}
	return &Provider{api: api, learned: new(learned), zones: new(knownZones)}, nil
}

// envelope wraps every answer.
type envelope[Result any] struct {
	Success bool   `json:"success"`
	Result  Result `json:"result"`
	Info    struct {
		TotalCount *int `json:"total_count"`
	} `json:"result_info"`
}

type apiError struct {
	Code    int        `json:"code"`
	Message string     `json:"message"`
	Chain   []apiError `json:"error_chain"`
}

func explain(body []byte) httpapi.Explanation {
	var answer struct {
		Errors []apiError `json:"errors"`
	}
	if json.Unmarshal(body, &answer) != nil {
		return httpapi.Explanation{}
	}
	var causes []string
	var codes []httpapi.Code
	for _, outer := range answer.Errors {
		for _, cause := range append([]apiError{outer}, outer.Chain...) {
			causes = append(causes, fmt.Sprintf("(code %d) %s", cause.Code, cause.Message))
			codes = append(codes, httpapi.Code(strconv.Itoa(cause.Code)))
		}
	}
	return httpapi.Explanation{Message: strings.Join(causes, ", "), Codes: codes}
}

// The codes of Cloudflare's errors that change how an answer is treated.
const (
	codeDomainBarred         httpapi.Code = "1038" // the API is closed to some top-level domains
	codeInvalidHeaders       httpapi.Code = "6003"
	codeInvalidAuthorization httpapi.Code = "6111"
	codeNoAuthentication     httpapi.Code = "9106"
	codeNoSuchRecord         httpapi.Code = "81044"
	codeQuotaExceeded        httpapi.Code = "81045"
	codeRecordExists         httpapi.Code = "81057"
	codeIdenticalRecord      httpapi.Code = "81058"
)

// refusedWith reports whether Cloudflare turned the request down with one of the codes. A code in a 5xx
// answer does not count, since the request may still have taken effect.
func refusedWith(err error, codes ...httpapi.Code) bool {
	return httpapi.Status(err)/100 == 4 && httpapi.HasCode(err, codes...)
}

// isRefusal reports whether the status turns a request down for what it is, and not for when it came.
func isRefusal(status int) bool {
	return status/100 == 4 && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout
}

// classifyAuth recognises a malformed token, which Cloudflare answers with 400.
func classifyAuth(err error) error {
	if refusedWith(err, codeInvalidHeaders, codeInvalidAuthorization, codeNoAuthentication) {
		return httpapi.WithKind(err, provider.ErrAuth)
	}
	return err
}
