package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report/internal/spell"
	"github.com/zonegate/zonegate/zones/record"
)

// This file finds the changes that a reader takes for one. It works in two steps, and neither joins changes that
// differ in anything that is shown of them, such as a value, a hold or a failure:
//
//	a.org at p: create www.a.org CNAME a.org.
//	a.org at q: create www.a.org CNAME a.org.   joinProviders   a.org at p and q: create www.a.org CNAME a.org.
//	... and so in 39 more zones                 joinZones       40 zones at p and q: create www.<zone> CNAME <zone>.
//
// What they return is only for showing and counting. Digests and JSON are made from the changes themselves.

const (
	// minAlike is the fewest zones that are shown as one. Fewer are as quickly read one by one.
	minAlike = 4
	// zoneWord stands for the name of each zone.
	zoneWord = "<zone>"
)

// effect is all that is shown of a change, but for its team and target.
type effect struct {
	record.Key
	action                       reconcile.Action
	before, after, from          string
	hold                         reconcile.Hold
	outcome                      reconcile.Outcome
	approved, drift, unconfirmed bool
}

func effectOf(c *reconcile.Change) effect {
	content := func(set *record.Set) string {
		if set == nil {
			return ""
		}
		return set.Serving() + "\n" + strings.Join(values(set), "\n")
	}
	e := effect{
		Key: c.Key, action: c.Action, before: content(c.Before), after: content(c.After), from: c.From,
		hold: c.Hold, outcome: c.Outcome, approved: c.Approved, drift: c.Drift, unconfirmed: c.Unconfirmed,
	}
	if c.Before != nil && c.After != nil {
		e.after += "\n" + proxyNote(c.Before.Proxied, c.After.Proxied)
	}
	return e
}

// joinProviders makes one of a change that is the same at several of a zone's providers. Its Provider names them all.
func joinProviders(changes []reconcile.Change) []reconcile.Change {
	if !slices.ContainsFunc(changes, func(c reconcile.Change) bool { return c.Provider != changes[0].Provider }) {
		return changes
	}
	type inZone struct {
		team string
		zone record.Name
		effect
	}
	var joined []reconcile.Change
	var providers [][]string
	index := map[inZone]int{}
	for i := range changes {
		c := &changes[i]
		key := inZone{team: c.Team, zone: c.Zone, effect: effectOf(c)}
		at, seen := index[key]
		if !seen {
			at = len(joined)
			index[key] = at
			joined, providers = append(joined, *c), append(providers, nil)
		}
		providers[at] = append(providers[at], c.Provider)
	}
	for i := range joined {
		slices.Sort(providers[i])
		joined[i].Provider = inWords(providers[i])
	}
	return joined
}

// spread is the changes that are the same in each of many zones.
type spread struct {
	// patterns has each change once, with zoneWord for the zone's name.
	patterns []reconcile.Change
	// zones is sorted. Each name is followed by its team if there are several.
	zones []string
	// teams names the teams, or counts them.
	teams string
}

// joinZones takes out the changes that are the same in many zones. It is given the result of joinProviders.
func joinZones(changes []reconcile.Change) (spreads []*spread, rest []reconcile.Change) {
	if !slices.ContainsFunc(changes, func(c reconcile.Change) bool { return c.Zone != changes[0].Zone }) {
		return nil, changes
	}
	// The result of a first sync has a change for every set, so they are not copied.
	sorted := make([]*reconcile.Change, len(changes))
	for i := range changes {
		sorted[i] = &changes[i]
	}
	slices.SortFunc(sorted, func(a, b *reconcile.Change) int {
		return cmp.Or(cmp.Compare(a.Team, b.Team), a.Target.Compare(b.Target), a.Key.Compare(b.Key))
	})
	byZones := map[string]*spread{}
	for _, alike := range alikeInZones(sorted) {
		if len(alike.changes) < minAlike {
			for _, c := range alike.changes {
				rest = append(rest, *c)
			}
			continue
		}
		found := spreadOver(alike.changes)
		key := fmt.Sprintf("%q %q %q", found.teams, found.zones, alike.pattern.Provider)
		if byZones[key] == nil {
			byZones[key] = found
			spreads = append(spreads, found)
		}
		byZones[key].patterns = append(byZones[key].patterns, alike.pattern)
	}
	return spreads, rest
}

// alikeChanges is a pattern and the changes that it stands for.
type alikeChanges struct {
	pattern reconcile.Change
	changes []*reconcile.Change
}

// alikeInZones sorts changes by their patterns. A value that holds its zone's name may do so by chance, as when 40
// zones and example.com all get the MX mail.example.com. So each change goes by the more common of its two patterns.
func alikeInZones(changes []*reconcile.Change) []*alikeChanges {
	type shape struct {
		providers string
		effect
	}
	// A shape is large, so each is kept once, and the changes point at its usage.
	type usage struct {
		count int
		// hasZoneWord is true if a value holds zoneWord.
		hasZoneWord bool
		alike       *alikeChanges
	}
	usages := map[shape]*usage{}
	usageOf := func(pattern reconcile.Change) *usage {
		key := shape{providers: pattern.Provider, effect: effectOf(&pattern)}
		if usages[key] == nil {
			usages[key] = &usage{hasZoneWord: strings.Contains(key.before+key.after, zoneWord)}
		}
		return usages[key]
	}
	literal, general := make([]*usage, len(changes)), make([]*usage, len(changes))
	for i, c := range changes {
		literal[i], general[i] = usageOf(patternOf(*c, false)), usageOf(patternOf(*c, true))
		literal[i].count++
		if general[i] != literal[i] {
			general[i].count++
		}
	}
	var all []*alikeChanges
	for i, c := range changes {
		if literal[i].hasZoneWord { // it could pass for a pattern
			all = append(all, &alikeChanges{changes: []*reconcile.Change{c}})
			continue
		}
		chosen, inValues := literal[i], general[i].count > literal[i].count
		if inValues {
			chosen = general[i]
		}
		if chosen.alike == nil {
			chosen.alike = &alikeChanges{pattern: patternOf(*c, inValues)}
			all = append(all, chosen.alike)
		}
		chosen.alike.changes = append(chosen.alike.changes, c)
	}
	return all
}

// patternOf puts zoneWord for the zone at the end of a change's name, and also in its values if inValues is true.
func patternOf(c reconcile.Change, inValues bool) reconcile.Change {
	zone := string(c.Zone)
	general := func(set *record.Set) *record.Set {
		if set == nil || !inValues || set.BoundariesCount() {
			return set
		}
		masked := *set
		masked.Values, masked.Boundaries = make([]string, len(set.Values)), nil
		for i, value := range set.Values {
			masked.Values[i] = record.MaskName(value, zone, zoneWord)
		}
		slices.Sort(masked.Values)
		return &masked
	}
	if c.Name.Within(c.Zone) {
		c.Name = record.Name(strings.TrimSuffix(string(c.Name), zone) + zoneWord)
	}
	c.Team, c.Zone, c.Before, c.After = "", "", general(c.Before), general(c.After)
	return c
}

// spreadOver returns a spread over the zones of some changes, with no patterns yet.
func spreadOver(changes []*reconcile.Change) *spread {
	var teams []string
	for _, c := range changes {
		teams = append(teams, c.Team)
	}
	teams = slices.Compact(slices.Sorted(slices.Values(teams)))
	s := &spread{teams: inWords(teams)}
	if len(teams) > maxPlacesNamed {
		s.teams = spell.Count(len(teams), "team")
	}
	for _, c := range changes {
		zone := string(c.Zone)
		if len(teams) > 1 {
			zone += " (" + cmp.Or(c.Team, "no team") + ")"
		}
		s.zones = append(s.zones, zone)
	}
	slices.Sort(s.zones)
	return s
}

// inWords lists some things as in "a, b and c".
func inWords(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}
