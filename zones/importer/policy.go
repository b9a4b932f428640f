package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// policyDraft is as much of a policy as decides which records are valid.
type policyDraft struct {
	zones  map[record.Name]zones.ZonePolicy
	grants map[record.Name]string
}

// policies returns the policy under which the files are checked, and the part of it that is new.
// Team is granted each zone, unless the existing policy knows both of them. The new part has no grant
// that would take names from another team, as that team's records would then be refused or deleted.
func (o Options) policies(found []*Zone) (whole, added policyDraft) {
	whole = policyDraft{map[record.Name]zones.ZonePolicy{}, map[record.Name]string{}}
	added = policyDraft{map[record.Name]zones.ZonePolicy{}, map[record.Name]string{}}
	knownTeam := false
	if o.Policy != nil {
		maps.Copy(whole.zones, o.Policy.Zones)
		for name, team := range o.Policy.Teams {
			for _, grant := range team.Names {
				whole.grants[grant] = name
			}
		}
		_, knownTeam = o.Policy.Teams[o.Team]
	}
	for _, zone := range found {
		_, knownZone := whole.zones[zone.Name]
		if !knownZone {
			added.zones[zone.Name] = withSource(added.zones[zone.Name], zone, o.Provider)
		}
		if o.Team == "" || knownZone && knownTeam {
			continue
		}
		whole.grants[zone.Name] = o.Team
		if o.holder(zone.Name) == "" {
			added.grants[zone.Name] = o.Team
		}
	}
	maps.Copy(whole.zones, added.zones)
	return whole, added
}

// holder is the team that has a name in the existing policy, or "".
func (o Options) holder(name record.Name) string {
	if o.Policy == nil {
		return ""
	}
	team, _ := o.Policy.Holder(name)
	return team
}

// withSource adds to a new zone's policy what one of its sources says. The zone is shared, so that nothing is deleted.
func withSource(policy zones.ZonePolicy, source *Zone, provider string) zones.ZonePolicy {
	policy.Providers = appendNew(policy.Providers, cmp.Or(source.Horizon, provider))
	for _, name := range source.Ignore {
		policy.Ignore = appendNew(policy.Ignore, name)
	}
	for _, entry := range source.IgnoreSets {
		if !slices.ContainsFunc(policy.IgnoreSets, func(other zones.IgnoreEntry) bool { return other.String() == entry.String() }) {
			policy.IgnoreSets = append(policy.IgnoreSets, entry)
		}
	}
	return policy
}

func appendNew[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}

// text is "" for an empty draft.
func (d policyDraft) text() string {
	if len(d.zones)+len(d.grants) == 0 {
		return ""
	}
	var zoneLines, teamLines string
	for _, name := range slices.Sorted(maps.Keys(d.zones)) {
		zone := d.zones[name]
		zoneLines += "\n  " + yamlScalar(string(name)) + ": {providers: " + flowList(zone.Providers)
		if items := ignoreItems(zone); len(items) > 0 {
			zoneLines += ", ignore: [" + strings.Join(items, ", ") + "]"
		}
		if exclusive := zone.ProvidersWith(zones.Exclusive); len(exclusive) > 0 {
			entries := make([]string, len(exclusive))
			for i, provider := range exclusive {
				entries[i] = yamlScalar(provider) + ": exclusive"
			}
			zoneLines += ", ownership: {" + strings.Join(entries, ", ") + "}"
		}
		zoneLines += "}"
	}
	byTeam := map[string][]record.Name{}
	for _, grant := range slices.Sorted(maps.Keys(d.grants)) {
		byTeam[d.grants[grant]] = append(byTeam[d.grants[grant]], grant)
	}
	for _, team := range slices.Sorted(maps.Keys(byTeam)) {
		teamLines += "\n  " + yamlScalar(team) + ":\n    names:"
		for _, grant := range byTeam[team] {
			teamLines += "\n      - " + yamlScalar(string(grant))
		}
	}
	section := func(key, lines string) string {
		if lines == "" {
			lines = " {}"
		}
		return key + ":" + lines + "\n"
	}
	return section("zones", zoneLines) + section("teams", teamLines)
}

func ignoreItems(zone zones.ZonePolicy) []string {
	var items []string
	for _, name := range zone.Ignore {
		items = append(items, yamlScalar(string(name)))
	}
	for _, entry := range zone.IgnoreSets {
		items = append(items, entry.String())
	}
	return items
}

func flowList[T ~string](items []T) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = yamlScalar(string(item))
	}
	return "[" + strings.Join(words, ", ") + "]"
}
