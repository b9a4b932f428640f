package lint

import (
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// presence is what the files say of a name. Over several providers, the greatest counts.
type presence int

const (
	missing presence = iota
	// discoverable means that no file declares the name, but a discovery rule may publish it.
	discoverable
	aliased
	unknown
	present
)

// answer is a presence, and the record that gives it, if one does.
type answer struct {
	presence
	by *zones.Record
}

func homeOf(estate *zones.Estate, name record.Name) *zones.Zone {
	if estate == nil || estate.Policy == nil {
		return nil
	}
	home, _ := estate.Policy.ZoneOf(name)
	return estate.Zones[home]
}

// lookUp resolves a name within one zone at one provider, as a server would (RFC 4592).
func lookUp(zone *zones.Zone, provider string, name record.Name) answer {
	x := indexOf(zone)
	for above := name; above.Within(zone.Name); above = above.Parent() {
		for _, cut := range x.cuts[above] {
			if cut.Providers.Has(provider) && (above != name || cut.Type == record.NS) {
				return answer{unknown, cut}
			}
		}
	}
	if found := declared(zone, provider, name); found.by != nil {
		return found
	} else if name == zone.Name {
		return answer{presence: present}
	}
	doubt := doubtAbout(zone, provider, name)
	if x.interior[provider][name] {
		return answer{presence: doubt}
	}
	for above := name.Parent(); ; above = above.Parent() {
		wildcard := "*." + above
		if found := declared(zone, provider, wildcard); found.by != nil {
			if doubt != missing || zone.OwnershipAt(provider) == zones.Shared {
				found.presence = present // the name may have a record of its own, which is then no CNAME
			}
			return found
		}
		if zone.Holder(wildcard) != zones.NoTeam {
			doubt = max(doubt, doubtAbout(zone, provider, wildcard))
		}
		if above == zone.Name || x.interior[provider][above] || declared(zone, provider, above).by != nil {
			return answer{presence: doubt}
		}
	}
}

func declared(zone *zones.Zone, provider string, name record.Name) answer {
	for _, rec := range zone.RecordsAt(name) {
		switch {
		case !rec.Providers.Has(provider):
		case rec.Type == record.CNAME && zone.Members[rec.Team].Strategy != zones.Disabled:
			return answer{aliased, rec}
		default:
			return answer{present, rec}
		}
	}
	return answer{}
}

// doubtAbout says whether a name that the files lack may exist all the same.
func doubtAbout(zone *zones.Zone, provider string, name record.Name) presence {
	team := zone.Holder(name)
	if team == zones.NoTeam || zone.Ignores(name) || len(zone.IgnoredTypes(name)) > 0 || zone.Partial(team) || zone.Members[team].Strategy == zones.Disabled {
		return unknown
	}
	for above := name; above.Below(zone.Name); above = above.Parent() {
		ignoresCut := zone.IgnoresSet(record.Key{Name: above, Type: record.NS}) || zone.IgnoresSet(record.Key{Name: above, Type: record.DNAME})
		if ignoresCut || zone.Faulty[above] || zone.Disputed[above] { // above the name, it may be a delegation
			return unknown
		}
	}
	if slices.ContainsFunc(zone.Rules, func(rule *zones.Rule) bool {
		reaches := rule.Kind != zones.Challenge || rule.Kind.Publishes(record.Key{Name: name, Type: record.TXT})
		return reaches && rule.Team == team && rule.Providers.Has(provider)
	}) {
		return discoverable
	}
	return missing
}

// lookUpFrom resolves a name for the clients of a provider, which need not serve the name's zone.
func lookUpFrom(home *zones.Zone, provider string, name record.Name) (best answer) {
	for _, server := range servers(home, provider) {
		if found := lookUp(home, server, name); found.presence > best.presence {
			best = found
		}
	}
	return best
}

// servers returns the providers that may answer for a zone to the clients of one provider.
func servers(home *zones.Zone, provider string) []string {
	if i := slices.Index(home.Providers, provider); i >= 0 {
		return home.Providers[i : i+1]
	}
	return home.Providers
}

// dangling is a link from zone to a name that the files of home lack.
type dangling struct {
	link
	zone, home *zones.Zone
	gaps       []gap
}

// gap is one of the record's providers at which its target is missing or only discoverable.
type gap struct {
	provider string
	presence
}

func (f *Findings) checkLink(zone *zones.Zone, l link, home *zones.Zone) {
	var gaps []gap
	var alias *zones.Record
	for _, provider := range zone.Providers {
		if !l.Providers.Has(provider) {
			continue
		}
		found := lookUpFrom(home, provider, l.target)
		// Most chains end at once, in an address.
		if isAlias(l.Record) && found.by != nil && found.by.Type != record.A && found.by.Type != record.AAAA {
			f.certain = append(f.certain, unsilenced(l.Record, f.loopsFrom(provider).check(zone, l.Record))...)
		}
		switch found.presence {
		case missing, discoverable:
			gaps = append(gaps, gap{provider, found.presence})
		case aliased:
			if !found.by.IsProxied() { // a proxy answers with its own addresses
				alias = found.by
			}
		}
	}
	if len(gaps) > 0 && !l.delegatesChallenge() && !silenced(l.Record, record.CodeDanglingTarget) {
		f.dangling = append(f.dangling, dangling{l, zone, home, gaps})
	}
	needsAddress := l.Type == record.MX || l.Type == record.NS || l.Type == record.SRV
	if alias != nil && needsAddress && !silenced(l.Record, record.CodeCNAMETarget) {
		f.certain = append(f.certain, warn(zone, l.Record, record.CodeCNAMETarget,
			"%s points at %s, which is a CNAME (%s) and may not be followed; point it at the CNAME's own target, or give that name addresses",
			l.Key(), l.target, alias.At))
	}
}

// delegatesChallenge reports whether the link is a CNAME that sends an ACME challenge elsewhere. Its target has a
// record only while an ACME client answers a challenge (RFC 8555, section 8.4).
func (l link) delegatesChallenge() bool {
	const label = "_acme-challenge."
	return l.Type == record.CNAME && (strings.HasPrefix(string(l.Name), label) || strings.HasPrefix(string(l.target), label))
}

// missingAt returns the record's providers whose clients will not find the target.
func (d dangling) missingAt(after *outlooks) (providers []string) {
	for _, g := range d.gaps {
		stays, goes := false, false
		for _, server := range servers(d.home, g.provider) {
			if o := after.of(d.home.Name, server); o != nil {
				stays, goes = stays || o.answers(d.target), goes || o.deleted[d.target]
			} else if g.presence == discoverable {
				stays = true
			}
		}
		if !stays && (g.presence == missing || goes) {
			providers = append(providers, g.provider)
		}
	}
	return providers
}

func (d dangling) warning(providers []string, after *outlooks, base *zones.Estate) record.Problem {
	where := ""
	if slices.ContainsFunc(d.zone.Providers, func(p string) bool { return d.Providers.Has(p) && !slices.Contains(providers, p) }) ||
		len(d.Providers) > 0 && len(d.home.Providers) > 1 {
		where = " at " + strings.Join(providers, " and ")
	}
	if home := homeOf(base, d.target); home != nil {
		for _, provider := range providers {
			if was := lookUpFrom(home, provider, d.target).by; was != nil && !d.keeps(was, provider) {
				removed := string(was.Name)
				if was.Name != d.target {
					removed += ", and with it " + string(d.target)
				}
				problem := warn(d.zone, d.Record, record.CodeDanglingTarget,
					"this pull request removes %s%s, which team %s points at with %s (%s); keep the name, or change that record first",
					removed, where, d.Team, d.Key(), d.At)
				problem.Cause = record.CauseRemovedTarget
				return problem
			}
		}
	}
	if slices.ContainsFunc(providers, func(p string) bool { return after.mayHide(d.home, servers(d.home, p)) }) {
		return warn(d.zone, d.Record, record.CodeDanglingTarget,
			"%s points at %s, which no file declares%s; unless it exists outside Git, correct the target, declare it, or remove this record",
			d.Key(), d.target, where)
	}
	return warn(d.zone, d.Record, record.CodeDanglingTarget,
		"%s points at %s, which will have no record%s; correct the target, declare it, or remove this record", d.Key(), d.target, where)
}

// keeps reports whether the record that used to answer for the target is still declared. A wildcard may
// still be there and yet no longer answer, because a new record hides it.
func (d dangling) keeps(was *zones.Record, provider string) bool {
	return slices.ContainsFunc(servers(d.home, provider), func(server string) bool { return declared(d.home, server, was.Name).by != nil })
}
