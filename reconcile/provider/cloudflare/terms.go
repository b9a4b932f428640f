package cloudflare

import (
	"context"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	// A zone's usage is asked for again after usageLifetime, or after usageRetry if Cloudflare gave no answer.
	usageLifetime = time.Hour
	usageRetry    = 5 * time.Minute

	enterprisePlan = "enterprise"
)

// zoneTerms are the limits that differ from zone to zone. The zero value stands for a zone that has not been read.
type zoneTerms struct {
	enterprise bool
	// privateOrigins is true if the zone may proxy private addresses.
	privateOrigins bool
	// quota is 0 if it is not known. unlisted is how much of it is taken by records that are in no set that Read returns.
	quota, unlisted int
}

func (t zoneTerms) minTTL() uint32 {
	if t.enterprise {
		return minEnterpriseTTL
	}
	return minTTL
}

// usage is what Cloudflare last said about a zone's quota.
type usage struct {
	// of is the zone as it was then. A new id or plan brings a new quota.
	of zoneEntry
	// quota is 0 if it is not known. hidden counts the records that use it up and are not in the listing.
	quota, hidden int
	expires       time.Time
}

// learned keeps what the reads have shown of each zone. It is safe for concurrent use.
type learned struct {
	mu sync.Mutex
	// terms is replaced and never modified, so that a Limits does not change once it is handed out.
	terms  map[record.Name]zoneTerms
	usages map[record.Name]usage
}

func (l *learned) snapshot() map[record.Name]zoneTerms {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.terms
}

func (l *learned) changeTerms(zone record.Name, change func(*zoneTerms)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	terms := l.terms[zone]
	change(&terms)
	if terms == l.terms[zone] {
		return
	}
	next := make(map[record.Name]zoneTerms, len(l.terms)+1)
	maps.Copy(next, l.terms)
	next[zone] = terms
	l.terms = next
}

func (l *learned) usageOf(zone record.Name) usage {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.usages[zone]
}

func (l *learned) setUsage(zone record.Name, u usage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.usages == nil {
		l.usages = map[record.Name]usage{}
	}
	l.usages[zone] = u
}

// expireUsage makes the next read of the zone ask for its usage.
func (l *learned) expireUsage(zone record.Name) {
	u := l.usageOf(zone)
	u.expires = time.Time{}
	l.setUsage(zone, u)
}

// learnFromListing notes a zone's terms after it was listed. sets is what Read makes of the listing.
func (p *Provider) learnFromListing(ctx context.Context, zone record.Name, entry zoneEntry, listed listing, sets []record.Set) {
	u := p.learned.usageOf(zone)
	if u.of != entry {
		u = usage{of: entry}
	}
	if !time.Now().Before(u.expires) {
		u = p.renewUsage(ctx, u, len(listed))
		p.learned.setUsage(zone, u)
	}
	unlisted := u.hidden + len(listed)
	for i := range sets {
		unlisted -= len(sets[i].ExactValues())
	}
	privateOrigins := entry.isEnterprise() && listed.proxiesPrivateAddress()
	p.learned.changeTerms(zone, func(terms *zoneTerms) {
		terms.quota, terms.unlisted, terms.privateOrigins = u.quota, unlisted, privateOrigins
	})
}

// renewUsage asks once for the usage of a zone that was just listed. The zone can be managed without it, so no answer is
// an error: a refusal or a null makes the quota unknown, and without a usable answer the last one stands.
func (p *Provider) renewUsage(ctx context.Context, last usage, listed int) usage {
	var answer envelope[struct {
		// Quota is null if the account has one quota for all its zones.
		Quota int `json:"record_quota"`
		Used  int `json:"record_usage"`
	}]
	_, err := p.api.Once(ctx, httpapi.Request{Method: http.MethodGet, Path: last.of.recordsPath() + "/usage", Into: &answer})
	if err != nil && !isRefusal(httpapi.Status(err)) {
		last.expires = time.Now().Add(usageRetry)
		return last
	}
	renewed := usage{of: last.of, expires: time.Now().Add(usageLifetime)}
	if answer.Success && answer.Result.Quota > 0 && answer.Result.Used >= 0 && answer.Result.Used <= maxRecords {
		renewed.quota, renewed.hidden = answer.Result.Quota, max(0, answer.Result.Used-listed)
	}
	return renewed
}
