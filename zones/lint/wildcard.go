package lint

import (
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// A wildcard answers only for names that do not exist, and a name exists once it has a record of any type, or
// has one below it (RFC 4592). So with "* A 192.0.2.1", a TXT at _acme-challenge.app takes the address of app away.

// hidden is a host that has no address of its own, and that a record keeps a wildcard from answering for.
type hidden struct {
	zone         record.Name
	provider     string
	host         record.Name
	by, wildcard *zones.Record
	// mayBeUnused is true if the name only has other hosts below it, as app has v1.app, or is a mail domain. Such a
	// name often needs no address, so it earns a warning only while it is about to stop resolving.
	mayBeUnused bool
}

// hiddenHosts returns each host that one of the records hides, once. The view's wildcards are among the records.
func (v view) hiddenHosts(records []*zones.Record) (found []hidden) {
	// wildcards has those that give an address, by the name above them.
	wildcards := map[record.Name]*zones.Record{}
	for _, rec := range records {
		if rec.Name.IsWildcard() && givesAddress(rec) && rec.Providers.Has(v.provider) {
			wildcards[rec.Name.Parent()] = rec
		}
	}
	if len(wildcards) == 0 {
		return nil
	}
	seen := map[record.Name]int{} // the index in found
	for _, rec := range records {
		if !rec.Providers.Has(v.provider) || v.zone.Members[rec.Team].Strategy == zones.Disabled {
			continue
		}
		// top is the name right below the nearest wildcard's, on the way down to the record.
		top := rec.Name
		for top.Below(v.zone.Name) && (top.IsWildcard() || wildcards[top.Parent()] == nil) {
			top = top.Parent()
		}
		host := hostOf(rec.Name)
		if top == v.zone.Name || !host.Within(top) || rec.Name == top && givesAddress(rec) || v.answers(top) {
			continue
		}
		h := hidden{zone: v.zone.Name, provider: v.provider, host: host, by: rec, wildcard: wildcards[top.Parent()]}
		if host.IsWildcard() || v.answers(host) {
			h.host, h.mayBeUnused = top, true
		} else {
			h.mayBeUnused = v.find(host, func(rec *zones.Record) bool { return rec.Type == record.MX }) != nil
		}
		if i, ok := seen[h.host]; !ok {
			seen[h.host] = len(found)
			found = append(found, h)
		} else if found[i].mayBeUnused && !h.mayBeUnused {
			found[i] = h
		}
	}
	return found
}

// answers reports whether the name has an address of its own, or is delegated.
func (v view) answers(name record.Name) bool {
	return v.find(name, func(rec *zones.Record) bool { return givesAddress(rec) || rec.Type == record.NS }) != nil
}

// hostOf cuts the labels of a service off a name: that of _sip._tcp.app is app.
func hostOf(name record.Name) record.Name {
	host := name
	for rest := name; rest != ""; rest = rest.Parent() {
		if strings.HasPrefix(string(rest), "_") {
			host = rest.Parent()
		}
	}
	return host
}

func (h hidden) silenced() bool {
	return silenced(h.by, record.CodeWildcardHidden) || silenced(h.wildcard, record.CodeWildcardHidden)
}

// stands reports whether the warning holds in the light of what is live, where the host may have an address
// that no file declares.
func (h hidden) stands(after *outlooks) bool {
	live := after.of(h.zone, h.provider)
	switch {
	case live == nil:
		return !h.mayBeUnused
	case live.addresses[h.host] || live.cuts[h.host]:
		return false
	}
	return !h.mayBeUnused || live.existedBefore[h.wildcard.Name] && !live.existedBefore[h.host]
}

func (h hidden) warning(zone *zones.Zone) record.Problem {
	return warn(zone, h.by, record.CodeWildcardHidden,
		"%s does not resolve: %s makes that name exist, so the wildcard %s (%s) does not answer for it; give it an address record of its own",
		h.host, strings.TrimSpace(h.by.Key().String()), h.wildcard.Name, h.wildcard.At)
}
