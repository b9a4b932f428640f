// Package powerdns is the provider for the PowerDNS Authoritative Server, by its HTTP API.
//
// A Write is one transaction, but the API has no preconditions. Each Write looks at the zone just
// before, which narrows the race with another writer but cannot close it.
//
// The SOA is never written. The serial rises, and secondaries follow, only as the zone's SOA-EDIT-API
// says. Since a zone can change while its serial does not, Provider is no provider.Versioner.
package powerdns

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	// maxBatch is in bytes. It is under the least that webserver-max-bodysize can be: 1 MiB.
	maxBatch = 1_000_000
	// maxContent is the narrowest content column of the SQL backends.
	maxContent = 64_000
	// A zone comes in one answer, however large.
	maxZoneBytes = 512 << 20
	timeout      = 2 * time.Minute
)

// Options configures a Provider.
type Options struct {
	// URL is where the web server is, without /api/v1: http://192.0.2.53:8081.
	URL string
	// Token is the server's api-key.
	Token provider.Credential
	// Server is the server's id in the API. The default is localhost, and only a proxy has others.
	Server string
}

// Provider reads and writes zones on one PowerDNS server.
type Provider struct{ api *httpapi.Client }

var _ provider.Provider = (*Provider)(nil)

// New checks the options. It does no I/O.
func New(options Options) (*Provider, error) {
	base := strings.TrimRight(options.URL, "/")
	if parsed, err := url.Parse(base); err != nil || parsed.Host == "" || strings.Contains(parsed.Path, "/api/v1") {
		return nil, errors.New("the URL takes a scheme and a host, without /api/v1, like http://192.0.2.53:8081")
	}
	api, err := httpapi.New(httpapi.Options{
		URL:        base + "/api/v1/servers/" + url.PathEscape(cmp.Or(options.Server, "localhost")),
		Credential: options.Token,
		Authorize:  func(header http.Header, secret string) { header.Set("X-API-Key", secret) },
		Explain:    explain,
		Timeout:    timeout,
		MaxBody:    maxZoneBytes,
	})
	if err != nil {
		return nil, err
	}
	return &Provider{api: api}, nil
}

// Limits implements provider.Reader. An ALIAS is served only if the server has expand-alias and a resolver.
func (*Provider) Limits() provider.Limits {
	return provider.Limits{
		Types:           record.Types(),
		Rule:            checkSet,
		Batch:           provider.Batch{Budget: maxBatch, Cost: cost},
		KeepsBoundaries: true,
		Excludes:        func(a, b record.Type) bool { return a == record.NS && b == record.DNAME },
		NeedsMark:       needsMark,
	}
}

func checkSet(_ record.Name, set *record.Set) error {
	if strings.Contains(string(set.Name), "+") {
		return errors.New(`takes no "+" in a name`)
	}
	texts, err := contents(set)
	if err != nil {
		return err
	}
	size := 0
	for i, text := range texts {
		if len(text) > maxContent {
			return fmt.Errorf("takes a value of at most %d characters, quotes and escapes included, not %d", maxContent, len(text))
		}
		if set.Type == record.MX || set.Type == record.NS || set.Type == record.SRV {
			if target, _ := record.Target(set.Type, set.Values[i]); !isHostName(target) {
				return fmt.Errorf("takes only a host name (letters, digits and inner hyphens) as the target of %s, not %s", set.Type, target)
			}
		}
		size += len(text) + 32
	}
	// One byte takes at most six in JSON, so only a large set must be encoded to see whether it fits.
	if size > maxBatch/8 && cost(provider.Edit{After: set}) > maxBatch {
		return fmt.Errorf("takes a set of at most %d bytes as JSON", maxBatch)
	}
	return nil
}

func isHostName(name record.Name) bool {
	dotted := "." + string(name) + "."
	return !strings.ContainsAny(dotted, `_*/\`) && !strings.Contains(dotted, ".-") && !strings.Contains(dotted, "-.")
}

func explain(body []byte) httpapi.Explanation {
	var answer struct{ Error string }
	if json.Unmarshal(body, &answer) != nil {
		return httpapi.Explanation{}
	}
	return httpapi.Explanation{Message: answer.Error}
}

// zonePath addresses a zone by its id, which is its name with odd bytes spelled =XX.
func zonePath(zone record.Name) string {
	path := []byte("/zones/")
	for _, c := range []byte(zone.FQDN()) {
		if 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '.' || c == '-' {
			path = append(path, c)
		} else {
			path = fmt.Appendf(path, "=%02X", c)
		}
	}
	return string(path)
}
