// Package google is the provider for Google Cloud DNS. It has been tested only against package googletest.
//
// Each Write is one atomic change. Its deletions repeat the stored sets, so it fails as a whole if
// someone else was quicker.
package google

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/reconcile/provider/internal/oauthapi"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	defaultURL               = "https://dns.googleapis.com"
	defaultRequestsPerMinute = 600
	// These are a project's default quotas.
	maxValues      = 100
	maxChangeSets  = 1000
	maxChangeBytes = 100_000
)

// Options configures a Provider.
type Options struct {
	// Project is the id of the project that contains the zones.
	Project string
	// Credentials is a service account key in JSON. If it is nil, Application Default Credentials are
	// looked for on first use.
	Credentials provider.Credential
	// Private picks the project's private zones instead of its public ones.
	Private bool
	// ZoneNames gives the managed zone's name, where several have one DNS name.
	ZoneNames map[record.Name]string
	// URL is the API's scheme and host. The default is https://dns.googleapis.com.
	URL string
	// RequestsPerMinute bounds this Provider's requests; the default is 600. The waits between retries
	// scale with it, so a large value makes tests against a stand-in quick.
	RequestsPerMinute int
}

// Provider reads and writes one project's public or private zones.
type Provider struct {
	api       *oauthapi.Client
	project   string
	private   bool
	zoneNames map[record.Name]string
	pause     time.Duration // between two looks at a pending change
}

var _ provider.Provider = (*Provider)(nil)

var (
	projectID = regexp.MustCompile(`^[a-z0-9][a-z0-9.:-]*$`)
	zoneName  = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,62}$`)
)

// New checks the options. It does no I/O.
func New(options Options) (*Provider, error) {
	if !projectID.MatchString(options.Project) {
		return nil, errors.New("the project must be a project's id, like acme-dns-123")
	}
	for zone, name := range options.ZoneNames {
		if !zone.Writable() || !zoneName.MatchString(name) {
			return nil, fmt.Errorf("zoneNames must map a DNS name to a managed zone's name, like example.com to example-com, not %.80q to %.80q", zone, name)
		}
	}
	service := httpapi.Hosted{
		DefaultURL:               defaultURL,
		Path:                     "/dns/v1/projects/" + options.Project,
		DefaultRequestsPerMinute: defaultRequestsPerMinute,
		BackoffRequests:          5,
		Explain:                  explain,
	}
	api, err := oauthapi.Connect(service, options.URL, login(options.Credentials), options.RequestsPerMinute)
	if err != nil {
		return nil, err
	}
	return &Provider{
		api: api, pause: api.Backoff(),
		project: options.Project, private: options.Private, zoneNames: maps.Clone(options.ZoneNames),
	}, nil
}

// Limits implements provider.Reader.
func (p *Provider) Limits() provider.Limits {
	missing := []record.Type{record.DHCID, record.DNAME, record.LOC, record.OPENPGPKEY, record.RP, record.SMIMEA, record.URI}
	if p.private {
		missing = append(missing, record.ALIAS)
	}
	return provider.Limits{
		Types:           provider.TypesExcept(missing...),
		MaxValues:       maxValues,
		Rule:            checkSet,
		Batch:           provider.Batch{Budget: maxChangeBytes, Cost: cost},
		KeepsBoundaries: true,
		Public:          !p.private,
	}
}

func checkSet(zone record.Name, set *record.Set) error {
	switch {
	case set.Type == record.ALIAS && set.Name != zone:
		return errors.New("takes ALIAS only at the apex; use a CNAME below it")
	case set.Type == record.DS && set.Name == zone:
		return errors.New("takes no DS at the apex; it belongs in the parent zone")
	case set.Type == record.NS && set.Name.IsWildcard():
		return errors.New("takes no NS at a wildcard")
	case size(set) > maxChangeBytes/2: // an update carries the old set and the new
		return fmt.Errorf("takes a set of at most %d characters, not %d", maxChangeBytes/2, size(set))
	}
	return nil
}

// cost keeps a change within both quotas: on its bytes and on its sets.
func cost(edit provider.Edit) int {
	return max(size(edit.Before)+size(edit.After), maxChangeBytes/maxChangeSets)
}

func size(set *record.Set) (bytes int) {
	if set == nil {
		return 0
	}
	for _, text := range set.ZoneText() {
		bytes += len(text)
	}
	return bytes
}
