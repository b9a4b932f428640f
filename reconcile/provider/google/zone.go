package google

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

type managedZone struct {
	Name       string `json:"name"`
	DNSName    string `json:"dnsName"`
	Visibility string `json:"visibility"`
	// A zone with one of these takes its answers from elsewhere.
	Forwarding       *struct{} `json:"forwardingConfig"`
	Peering          *struct{} `json:"peeringConfig"`
	ServiceDirectory *struct{} `json:"serviceDirectoryConfig"`
}

func (p *Provider) serves(m managedZone, zone record.Name) bool {
	return zoneName.MatchString(m.Name) && strings.EqualFold(m.DNSName, zone.FQDN()) &&
		strings.EqualFold(m.Visibility, "private") == p.private &&
		m.Forwarding == nil && m.Peering == nil && m.ServiceDirectory == nil
}

// zonePath finds the managed zone. It is not remembered, so a zone that is made again is followed.
func (p *Provider) zonePath(ctx context.Context, zone record.Name) (string, error) {
	if !zone.Writable() {
		return "", fmt.Errorf("%w: %.80q is not a zone's name", provider.ErrUnavailable, zone)
	}
	candidates, _, err := pages[managedZone](ctx, p, httpapi.Request{Path: "/managedZones", Query: url.Values{"dnsName": {zone.FQDN()}}}, false)
	if err != nil {
		return "", err
	}
	chosen, isChosen := p.zoneNames[zone]
	var names []string
	for _, candidate := range candidates {
		if p.serves(candidate, zone) && (!isChosen || candidate.Name == chosen) {
			names = append(names, candidate.Name)
		}
	}
	visibility := "public"
	if p.private {
		visibility = "private"
	}
	slices.Sort(names)
	switch {
	case len(names) == 1:
		return "/managedZones/" + names[0], nil
	case len(names) > 1:
		return "", fmt.Errorf("%w: the project %s has %d %s zones for %s (%s); choose one in the provider's configuration, like zoneNames: {%s: %s}",
			provider.ErrUnavailable, p.project, len(names), visibility, zone, strings.Join(names, ", "), zone, names[0])
	case isChosen:
		return "", fmt.Errorf("%w: the project %s has no %s zone named %s for %s; check the provider's zoneNames and private",
			provider.ErrUnavailable, p.project, visibility, chosen, zone)
	}
	return "", fmt.Errorf("%w: the project %s has no %s zone for %s; create it, or check the provider's project and private",
		provider.ErrUnavailable, p.project, visibility, zone)
}
