package route53

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/awsalias"
	"github.com/zonegate/zonegate/zones/record"
)

// quotaLifetime is how long the answer about a zone's quota is used, also if it was a refusal.
const quotaLifetime = time.Hour

// zoneFacts is what the last Read learned about a zone. Route 53's quota counts its own sets, not values.
type zoneFacts struct {
	id string
	// maxSets is 0 if the quota is unknown. It was last asked for at quotaAsked.
	maxSets    int
	quotaAsked time.Time
	// unlisted counts the sets that Read leaves out.
	unlisted int
	// sizes says how many of Route 53's sets stand behind each ALIAS and each group of routed sets.
	sizes map[record.Key]int
}

func (f zoneFacts) quota(zone record.Name) provider.Quota {
	return provider.Quota{Max: f.maxSets, Unlisted: f.unlisted, Size: func(set *record.Set) int {
		// An update never gives an ALIAS another type, so its live size also bounds the next one.
		if size, ok := f.sizes[set.Key()]; ok {
			return size
		}
		if target, _ := targetOf(zone, set); target.IPv6 || target.Kind == awsalias.SameZone {
			return 2
		}
		return 1
	}}
}

// knownZones holds the facts of each zone that has been read. It is safe for concurrent use.
type knownZones struct {
	mu    sync.Mutex
	facts map[record.Name]zoneFacts
}

// snapshot returns a map that is never modified.
func (k *knownZones) snapshot() map[record.Name]zoneFacts {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.facts
}

func (k *knownZones) set(zone record.Name, facts zoneFacts) {
	k.mu.Lock()
	defer k.mu.Unlock()
	next := make(map[record.Name]zoneFacts, len(k.facts)+1)
	maps.Copy(next, k.facts)
	next[zone] = facts
	k.facts = next
}

// doubtQuota has the next Read ask for the zone's quota again.
func (k *knownZones) doubtQuota(zone record.Name) {
	if facts, ok := k.snapshot()[zone]; ok {
		facts.quotaAsked = time.Time{}
		k.set(zone, facts)
	}
}

// learnQuota returns the zone's facts with its quota, which it asks for if the last answer is old. A plan can do without
// the quota, and the credential need not have the right to ask. So after a failure the last answer, if any, stands.
func (p *Provider) learnQuota(ctx context.Context, zone hostedZone) zoneFacts {
	facts := p.known.snapshot()[zone.name]
	if facts.id != zone.id {
		facts = zoneFacts{id: zone.id}
	}
	if time.Since(facts.quotaAsked) < quotaLifetime {
		return facts
	}
	out, err := get(ctx, p, p.client.GetHostedZoneLimit, sdk.GetHostedZoneLimitInput{HostedZoneId: &zone.id, Type: types.HostedZoneLimitTypeMaxRrsetsByZone})
	if err == nil && out.Limit != nil {
		facts.maxSets = int(max(aws.ToInt64(out.Limit.Value), 0))
	}
	if ctx.Err() == nil {
		facts.quotaAsked = time.Now()
	}
	return facts
}
