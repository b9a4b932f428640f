package route53

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// hostedZone is a zone with its id at Route 53.
type hostedZone struct {
	name record.Name
	id   string
}

func bareID(id string) string { return strings.TrimPrefix(id, "/hostedzone/") }

func isPrivate(hosted *types.HostedZone) bool {
	return hosted.Config != nil && hosted.Config.PrivateZone
}

func visibility(private bool) string {
	if private {
		return "private"
	}
	return "public"
}

// findZone returns the id of the one hosted zone that the options mean.
func (p *Provider) findZone(ctx context.Context, zone record.Name) (string, error) {
	if !zone.Writable() {
		return "", fmt.Errorf("%w: %.80q is not a zone's name", provider.ErrUnavailable, zone)
	}
	if id, ok := p.configured[zone]; ok {
		return id, p.checkZone(ctx, zone, id)
	}
	ids, err := p.zonesNamed(ctx, zone)
	switch found, kind := ids[p.private], visibility(p.private); {
	case err != nil:
		return "", err
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return "", fmt.Errorf("%w: %d %s hosted zones are named %s (%.200s); give the id of the right one under the provider's zoneIDs",
			provider.ErrUnavailable, len(found), kind, zone, strings.Join(found, ", "))
	case len(ids[!p.private]) > 0:
		return "", fmt.Errorf("%w: the account has no %s hosted zone %s; to use the %s one, give the provider private: %t",
			provider.ErrUnavailable, kind, zone, visibility(!p.private), !p.private)
	}
	return "", fmt.Errorf("%w: the account has no hosted zone %s", provider.ErrUnavailable, zone)
}

func (p *Provider) checkZone(ctx context.Context, zone record.Name, id string) error {
	out, err := get(ctx, p, p.client.GetHostedZone, sdk.GetHostedZoneInput{Id: &id})
	switch {
	case err != nil:
		return err
	case out.HostedZone == nil:
		return fmt.Errorf("%w: the answer holds no hosted zone", provider.ErrUnavailable)
	case readName(out.HostedZone.Name) != string(zone):
		return fmt.Errorf("%w: the hosted zone %s is %.300q, not %s; mend the provider's zoneIDs", provider.ErrUnavailable, id, readName(out.HostedZone.Name), zone)
	case isPrivate(out.HostedZone) != p.private:
		return fmt.Errorf("%w: the hosted zone %s is %s; mend the provider's zoneIDs, or give it private: %t",
			provider.ErrUnavailable, id, visibility(!p.private), !p.private)
	}
	return nil
}

// zonesNamed lists the ids of the hosted zones of one name, by whether they are private.
func (p *Provider) zonesNamed(ctx context.Context, zone record.Name) (map[bool][]string, error) {
	ids, seen := map[bool][]string{}, map[string]bool{}
	in := sdk.ListHostedZonesByNameInput{DNSName: aws.String(spellName(zone))}
	for {
		out, err := get(ctx, p, p.client.ListHostedZonesByName, in)
		if err != nil {
			return nil, err
		}
		for _, hosted := range out.HostedZones {
			if readName(hosted.Name) == string(zone) {
				ids[isPrivate(&hosted)] = append(ids[isPrivate(&hosted)], bareID(aws.ToString(hosted.Id)))
			}
		}
		if !out.IsTruncated || out.NextDNSName != nil && readName(out.NextDNSName) != string(zone) {
			return ids, nil
		}
		next := aws.ToString(out.NextHostedZoneId)
		if next == "" || seen[next] {
			return nil, fmt.Errorf("%w: the list of hosted zones does not say where it goes on", provider.ErrUnavailable)
		}
		seen[next], in.HostedZoneId = true, &next
	}
}
