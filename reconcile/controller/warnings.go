package controller

import (
	"maps"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/lint"
	"github.com/zonegate/zonegate/zones/record"
)

// neighbours are the zones that a pull request leaves alone and that bear on its warnings, as the tip had them.
type neighbours struct {
	changed              map[record.Name]bool
	referrers, referents map[record.Name]*zones.Zone
}

// sameOn reports whether another tip has the same neighbours. news must hold at least the zones
// that it has otherwise than the tip at which they were found.
func (n neighbours) sameOn(tip, news *zones.Estate) bool {
	for _, known := range []map[record.Name]*zones.Zone{n.referents, n.referrers} {
		for name, zone := range known {
			if tip.Zones[name] != zone {
				return false
			}
		}
	}
	for name := range lint.Referrers(news, n.changed) {
		if n.referrers[name] == nil {
			return false
		}
	}
	return true
}

// tipMove is the branch's last move, worked out once for all the pull requests.
type tipMove struct {
	from gitsync.Hash
	to   *version
	// news holds only the zones that it changed.
	news *zones.Estate
}

func newTipMove(from, to *version) tipMove {
	news := maps.Clone(to.estate.Zones)
	maps.DeleteFunc(news, func(name record.Name, zone *zones.Zone) bool { return from.estate.Zones[name] == zone })
	return tipMove{from.commit, to, &zones.Estate{Zones: news}}
}

// since returns an estate with at least the zones that have changed since an earlier tip.
func (m tipMove) since(tip gitsync.Hash) *zones.Estate {
	switch tip {
	case m.to.commit:
		return &zones.Estate{}
	case m.from:
		return m.news
	}
	return m.to.estate
}

func (c *Controller) isPublic(provider string) bool {
	host := c.hosts[provider]
	return host != nil && host.Limits().Public
}

// addWarnings adds the likely mistakes in and around the zones that the pull request changes. It is
// given the planned changes without and with the pull request.
func (c *Controller) addWarnings(p *preview, reviewed *report.Review, onBranch, merged []reconcile.Change) {
	before, after := p.branch.estate, p.merged.estate
	changed := map[record.Name]bool{}
	for name, zone := range after.Zones {
		if zone != before.Zones[name] {
			changed[name] = true
		}
	}
	if len(changed) == 0 {
		return
	}
	p.neighbours = neighbours{changed, lint.Referrers(after, changed), lint.Referents(after, changed)}
	was, is := lint.CheckAround(before, c.isPublic, changed), lint.CheckAround(after, c.isPublic, changed)
	passed := c.passedListings(p, is.Doubts())
	old, added := splitProblems(is.Warnings(p.listings(merged, passed), before), was.Warnings(p.listings(onBranch, passed), nil))
	reviewed.Problems = record.SortProblems(append(reviewed.Problems, added...))
	reviewed.Existing = record.SortProblems(append(reviewed.Existing, old...))
}

// passedListings returns what the passes know of the wanted zones that the preview does not plan.
func (c *Controller) passedListings(p *preview, wanted map[record.Name]bool) map[reconcile.Target]*lint.Listing {
	if p.offline {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	listings := map[reconcile.Target]*lint.Listing{}
	for name := range wanted {
		if _, planned := p.zones[name]; planned {
			continue
		}
		for _, provider := range p.merged.estate.Zones[name].Providers {
			id := reconcile.Target{Zone: name, Provider: provider}
			p.revisions[id] = c.revisionOf(id)
			if t := c.targets[id]; t != nil && t.live != nil && t.plan != nil {
				listings[id] = newListing(id, t.live, t.plan.Changes)
			}
		}
	}
	return listings
}

func (p *preview) listings(changes []reconcile.Change, passed map[reconcile.Target]*lint.Listing) lint.Live {
	return func(zone record.Name, provider string) *lint.Listing {
		id := reconcile.Target{Zone: zone, Provider: provider}
		for _, v := range p.views {
			if v.Target == id && v.live != nil {
				return newListing(id, v.live, changes)
			}
		}
		return passed[id]
	}
}

func newListing(id reconcile.Target, live *listing, changes []reconcile.Change) *lint.Listing {
	planned := map[record.Key]bool{}
	for i := range changes {
		if change := &changes[i]; change.Target == id {
			planned[change.Key] = change.Action != reconcile.Delete
		}
	}
	return &lint.Listing{Sets: live.sets, Planned: planned}
}
