package reconcile

import (
	"slices"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones/record"
)

// A record that does not say whether it is proxied keeps the live setting, so that no edit reveals a server's address by
// accident. Removing "proxied: true" therefore changes nothing, and whoever does it has to be told. A Step that remembers
// the files from before, as that of a pull request does, tells only of the records that have lost the key. One with no
// memory, as that of the command line, tells of each record in a file that relies on the live setting.

// warnOfKeptProxy is given a set as it is declared, and the live sets of its name.
func (p *planner) warnOfKeptProxy(want *render.Record, live []*record.Set) {
	if !leavesProxyOpen(want.Set) || !p.in.Limits.AsStored(want.Set, live).IsProxied() {
		return
	}
	if p.in.Memory.Zone == nil && p.inFile(want) || p.saidProxied(want.Key()) {
		p.report(want, record.Warnf(record.CodeProxyKept, want.At,
			"%s does not say proxied, so the proxy stays on at %s; to turn it off, give it proxied: false, and to keep it, proxied: true",
			want.Key(), p.plan.Provider))
	}
}

func leavesProxyOpen(set *record.Set) bool {
	return set.Proxied == record.Unset && set.Type.IsAddress()
}

// saidProxied reports whether the remembered files turned the proxy on for a set or, if it is new, at its name.
func (p *planner) saidProxied(key record.Key) bool {
	before := p.setsBefore(key.Name)
	if own := slices.IndexFunc(before, func(set *record.Set) bool { return set.Type == key.Type }); own >= 0 {
		return before[own].IsProxied()
	}
	return slices.ContainsFunc(before, (*record.Set).IsProxied)
}

// setsBefore returns what the remembered files asked for at a name. It is empty if they are the ones that are planned now.
func (p *planner) setsBefore(name record.Name) []*record.Set {
	before := p.renderBefore()
	if before == nil {
		return nil
	}
	var sets []*record.Set
	first, _ := searchRecords(before, record.Key{Name: name})
	for i := first; i < len(before.Records) && before.Records[i].Name == name; i++ {
		sets = append(sets, before.Records[i].Set)
	}
	return sets
}
