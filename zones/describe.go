package zones

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// Disabled reports whether every team with a grant in the zone is Disabled, so that it need not be read.
func (s *Setting) Disabled() bool {
	for team, member := range s.Members {
		if team != NoTeam && member.Strategy != Disabled {
			return false
		}
	}
	return len(s.Members) > 1
}

// DescribeChanges says in plain words, one sentence each, how two estates differ in who may do what:
// their policies, and their teams' strategies and approvals.
func DescribeChanges(before, after *Estate) []string {
	if after.Policy == nil {
		return nil
	}
	var d description
	if old := before.Policy; old != after.Policy {
		if old == nil {
			old = &Policy{}
		}
		d.freeze(old.Freeze, after.Policy.Freeze)
		d.zones(old, after.Policy)
		d.teams(old, after.Policy)
		describeList(&d, old.Admins, after.Policy.Admins, "%s becomes an admin", "%s is no longer an admin")
		describeList(&d, old.Approve, after.Policy.Approve, "the policy approves the held changes with the plan id %s", "")
	}
	for _, name := range slices.Sorted(maps.Keys(after.Teams)) {
		old, team := before.Teams[name], after.Teams[name]
		if old == nil {
			old = &Team{Strategy: FullSync}
		}
		if old.Strategy != team.Strategy {
			d.say("the strategy of %s changes from %s to %s", name, old.Strategy, team.Strategy)
		}
		describeList(&d, old.Approve, team.Approve, name+" approves its held changes with the plan id %s", "")
	}
	d.ephemeral(before, after)
	return d
}

type description []string

func (d *description) say(format string, args ...any) { *d = append(*d, fmt.Sprintf(format, args...)) }

// describeList adds a sentence in the format gained for each new item, and one in the format lost for each
// that has gone. If lost is "", items that have gone are not mentioned.
func describeList[T ~string](d *description, before, after []T, gained, lost string) {
	for _, item := range missingFrom(before, after) {
		d.say(gained, item)
	}
	for _, item := range missingFrom(after, before) {
		if lost != "" {
			d.say(lost, item)
		}
	}
}

func missingFrom[T ~string](list, items []T) []T {
	sorted := slices.Sorted(slices.Values(list))
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		_, found := slices.BinarySearch(sorted, item)
		return found
	})
}

func unionOfKeys[K ~string, V any](a, b map[K]V) []K {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

func (d *description) zones(before, after *Policy) {
	for _, name := range unionOfKeys(before.Zones, after.Zones) {
		old, existed := before.Zones[name]
		zone, exists := after.Zones[name]
		if !exists {
			d.say("the zone %s is no longer managed; its records are left as they are", name)
			continue
		}
		if !existed {
			old = ZonePolicy{Ownership: Shared, MaxDeletes: defaultMaxDeletes}
			d.say("the zone %s is added", name)
		}
		in := string(name)
		describeList(d, old.Providers, zone.Providers, in+" is published at %s", in+" is no longer published at %s; its records there are left as they are")
		d.ownership(name, old, zone)
		if old.MaxDeletes != zone.MaxDeletes {
			d.say("a team may delete %d record sets at once in %s without approval, instead of %d", zone.MaxDeletes, name, old.MaxDeletes)
		}
		if naming := zone.ExternalDNS; naming != old.ExternalDNS {
			d.say("external-dns's markers in %s are looked for with the prefix %q, the suffix %q and the wildcard word %q", name, naming.Prefix, naming.Suffix, naming.Wildcard)
		}
		if zone.ExactMarkers && !old.ExactMarkers {
			d.say("external-dns's markers of any other naming no longer protect records in %s", name)
		} else if old.ExactMarkers && !zone.ExactMarkers {
			d.say("external-dns's markers of any naming protect the records that they may be for in %s", name)
		}
		describeList(d, old.Ignore, zone.Ignore, "%s and all below it is ignored", "%s is no longer ignored")
		d.ignoredSets(name, old, zone)
		describeList(d, old.TakeOverFrom, zone.TakeOverFrom, "records in "+in+" may be taken over from %s", "records in "+in+" may no longer be taken over from %s")
	}
}

// ownership names the providers at which a zone's ownership changes, unless that is all of them. Nothing was ours at a
// provider that the zone gains, so it counts as having been shared there.
func (d *description) ownership(zone record.Name, before, after ZonePolicy) {
	becoming := func(ownership Ownership) (where string, changes bool) {
		providers := slices.DeleteFunc(after.ProvidersWith(ownership), func(provider string) bool {
			if !slices.Contains(before.Providers, provider) {
				return ownership == Shared
			}
			return before.OwnershipAt(provider) == ownership
		})
		if len(providers) < len(after.Providers) {
			where = " at " + strings.Join(providers, " and ")
		}
		return where, len(providers) > 0
	}
	if where, changes := becoming(Exclusive); changes {
		d.say("%s becomes exclusive%s: records at granted names that are not in Git are deleted", zone, where)
	}
	if where, changes := becoming(Shared); changes {
		d.say("%s becomes shared%s: only records that carry Zonegate's mark are changed", zone, where)
	}
}

// ignoredSets describes the ignore entries type by type, so that a changed list of types shows what it adds or drops.
func (d *description) ignoredSets(zone record.Name, before, after ZonePolicy) {
	for _, pattern := range uncovered(after.IgnoreSets, newIgnoreList(before)) {
		d.say("%s is ignored", pattern.describe(zone))
	}
	for _, pattern := range uncovered(before.IgnoreSets, newIgnoreList(after)) {
		d.say("%s is no longer ignored", pattern.describe(zone))
	}
}

// uncovered returns what the entries ignore and another list does not.
func uncovered(entries []IgnoreEntry, other ignoreList) []setPattern {
	var patterns []setPattern
	seen := map[setPattern]bool{}
	for _, entry := range entries {
		for _, pattern := range entry.patterns() {
			covered := other.patterns[pattern] || other.patterns[setPattern{label: pattern.label}]
			if pattern.name != "" {
				covered = other.coversName(pattern.name) || other.lists(pattern.name, pattern.typ)
			}
			if !covered && !seen[pattern] {
				patterns = append(patterns, pattern)
			}
			seen[pattern] = true
		}
	}
	return patterns
}

func (p setPattern) describe(zone record.Name) string {
	sets := "every set"
	if p.typ != "" {
		sets = "the " + string(p.typ)
	}
	if p.label != "" {
		return fmt.Sprintf("%s at each name in %s whose first label is %s", sets, zone, p.label)
	}
	return fmt.Sprintf("%s at %s", sets, p.name)
}

func (d *description) ephemeral(before, after *Estate) {
	for _, name := range slices.Sorted(maps.Keys(after.Zones)) {
		zone := after.Zones[name]
		for _, team := range slices.Sorted(maps.Keys(zone.ephemeral)) {
			var old []record.Name
			if was := before.Zones[name]; was != nil {
				old = was.ephemeral[team]
			}
			describeList(d, old, zone.ephemeral[team], "the discovered records of "+team+" at and below %s may be deleted in any number without approval", "")
		}
	}
}

func (d *description) teams(before, after *Policy) {
	for _, name := range unionOfKeys(before.Teams, after.Teams) {
		old, existed := before.Teams[name]
		team, exists := after.Teams[name]
		if !existed {
			old.MaxDeletes = DefaultTeamMaxDeletes
			d.say("the team %s is added", name)
		} else if !exists {
			d.say("the team %s is removed", name)
		}
		for _, grant := range missingFrom(old.Names, team.Names) {
			d.say("%s gains %s%s", name, grant, otherHolder(before, grant, name, ", from %s", ""))
		}
		for _, grant := range missingFrom(team.Names, old.Names) {
			d.say("%s loses %s%s", name, grant, otherHolder(after, grant, name, ", to %s", ", which then belongs to no team"))
		}
		if !exists {
			continue
		}
		for _, namespace := range missingFrom(old.Namespaces, team.Namespaces) {
			switch {
			case namespace == AllNamespaces:
				d.say("%s may read every namespace", name)
			case IsNamespacePattern(namespace):
				d.say("%s may read every namespace that matches %s", name, namespace)
			default:
				d.say("%s may read the namespace %s", name, namespace)
			}
		}
		describeList(d, team.Namespaces, slices.Concat(team.Namespaces, old.Namespaces), name+" may no longer read the namespace %s", "")
		if team.Nodes && !old.Nodes {
			d.say("%s may read Nodes", name)
		} else if old.Nodes && !team.Nodes {
			d.say("%s may no longer read Nodes", name)
		}
		if old.MaxDeletes != team.MaxDeletes {
			d.say("%s may delete %d record sets at once over all its zones without approval, instead of %d", name, team.MaxDeletes, old.MaxDeletes)
		}
		describeList(d, old.AddTXT, team.AddTXT, name+" may add TXT values at %s", name+" may no longer add TXT values at %s")
		d.limits(name, old.Limits, team.Limits)
		describeList(d, old.Reviewers, team.Reviewers, "%s becomes a reviewer for "+name, "%s is no longer a reviewer for "+name)
	}
}

// otherHolder puts into format the team that a policy grants the name to, if that is another team.
func otherHolder(policy *Policy, name record.Name, team, format, nobody string) string {
	switch holder, _ := policy.Holder(name); holder {
	case "":
		return nobody
	case team:
		return ""
	default:
		return fmt.Sprintf(format, holder)
	}
}
