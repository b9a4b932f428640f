package zones

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// This file shortens a long description of a policy's changes. It leaves a sentence out in only two cases, so a
// sentence that it knows nothing of is always kept:
//
//   - It gives one of many new teams something ordinary. Those are counted: "200 teams are added, with 200 names from
//     platform". A whole zone, a name that is in use and a namespace of another team are not ordinary.
//   - It is the same for many teams or zones. It is then said once: "for 40 zones (a.org, b.org, c.org and 37 more):
//     <zone> becomes exclusive".

const (
	// maxUnsummed is the most sentences that need no summary.
	maxUnsummed = 10
	// minSummed is the fewest teams or zones that are summed up, and namedInSummary of them are named.
	minSummed, namedInSummary = 4, 3
)

// SummarizeChanges is a shorter form of DescribeChanges, or nil if that is short or cannot be shortened. Whatever is
// out of the ordinary keeps its own sentence, and comes first.
func SummarizeChanges(before, after *Estate) []string {
	all := DescribeChanges(before, after)
	if len(all) <= maxUnsummed {
		return nil
	}
	old := before.Policy
	if old == nil {
		old = &Policy{}
	}
	newTeams, counted := sumUpNewTeams(before, old, after.Policy)
	rest := missingFrom(counted, all)
	summary := append(sayAlikeOnce(rest, old, after.Policy), newTeams...)
	if len(summary) >= len(all) {
		return nil
	}
	return summary
}

// sumUpNewTeams counts the new teams and the ordinary rights that they get. It also returns the sentences that it has counted.
func sumUpNewTeams(before *Estate, old, policy *Policy) (summary, counted []string) {
	added := missingFrom(slices.Collect(maps.Keys(old.Teams)), slices.Sorted(maps.Keys(policy.Teams)))
	if len(added) < minSummed {
		return nil, nil
	}
	donor, inUse, readers := usualDonor(old, policy, added), namesInUse(before), map[string]int{}
	for _, team := range policy.Teams {
		for _, namespace := range team.Namespaces {
			readers[namespace]++
		}
	}
	isOddGrant := func(grant record.Name) bool {
		holder, _ := old.Holder(grant)
		zone, inZone := policy.ZoneOf(grant)
		_, wasManaged := old.Zones[zone]
		return holder != donor || inUse[grant] || !inZone || grant == zone && wasManaged
	}
	isOddNamespace := func(namespace string) bool {
		return namespace == AllNamespaces || IsNamespacePattern(namespace) || readers[namespace] > 1 || strings.Contains(namespace, "kube-")
	}

	// The sentences to count are those of a policy that gives the new teams only what is ordinary.
	none, ordinary := *old, *policy
	none.Teams, ordinary.Teams = nil, map[string]TeamPolicy{}
	var names, namespaces, reviewers int
	for _, name := range added {
		team := TeamPolicy{
			Names:      slices.DeleteFunc(slices.Clone(policy.Teams[name].Names), isOddGrant),
			Namespaces: slices.DeleteFunc(slices.Clone(policy.Teams[name].Namespaces), isOddNamespace),
			Reviewers:  policy.Teams[name].Reviewers,
			MaxDeletes: DefaultTeamMaxDeletes,
		}
		ordinary.Teams[name] = team
		names, namespaces, reviewers = names+len(team.Names), namespaces+len(team.Namespaces), reviewers+len(team.Reviewers)
	}
	var d description
	d.teams(&none, &ordinary)

	summary = []string{fmt.Sprintf("%d teams are added (%s)", len(added), firstFew(added))}
	if names > 0 && donor != "" {
		summary = append(summary, fmt.Sprintf("they gain names under which no file has a record, from %s: %d in all", donor, names))
	} else if names > 0 {
		summary = append(summary, fmt.Sprintf("they gain names that belonged to no team: %d in all", names))
	}
	if namespaces > 0 {
		summary = append(summary, fmt.Sprintf("they may read namespaces that no other team lists: %d in all", namespaces))
	}
	if reviewers > 0 {
		summary = append(summary, fmt.Sprintf("they get reviewers: %d in all", reviewers))
	}
	return summary, d
}

// usualDonor is the team that held most of the names that the added teams get, or "" if most had no holder.
func usualDonor(old, policy *Policy, added []string) (donor string) {
	given := map[string]int{}
	for _, name := range added {
		for _, grant := range policy.Teams[name].Names {
			holder, _ := old.Holder(grant)
			given[holder]++
			if given[holder] > given[donor] {
				donor = holder
			}
		}
	}
	return donor
}

// namesInUse holds each name at or below which a file declares a record.
func namesInUse(estate *Estate) map[record.Name]bool {
	inUse := map[record.Name]bool{}
	for _, zone := range estate.Zones {
		for _, declared := range zone.Records {
			for name := declared.Name; name.Within(zone.Name) && !inUse[name]; name = name.Parent() {
				inUse[name] = true
			}
		}
	}
	return inUse
}

// pattern is a sentence with a team's or a zone's name taken out.
type pattern struct{ noun, text string }

// sayAlikeOnce keeps the sentences that stand alone, and follows them with one for each pattern that many share.
func sayAlikeOnce(sentences []string, policies ...*Policy) []string {
	type reading struct {
		pattern
		subject string
	}
	readings, counts := make([][]reading, len(sentences)), map[pattern]int{}
	for i, sentence := range sentences {
		words := strings.FieldsFunc(sentence, func(r rune) bool { return strings.ContainsRune(" ,;:", r) })
		for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
			if noun := nounFor(word, policies); noun != "" {
				p := pattern{noun: noun, text: record.MaskName(sentence, word, "<"+noun+">")}
				readings[i] = append(readings[i], reading{pattern: p, subject: word})
				counts[p]++
			}
		}
	}

	chosen, subjects := make([]pattern, len(sentences)), map[pattern][]string{}
	for i, options := range readings {
		if len(options) > 0 {
			best := slices.MaxFunc(options, func(a, b reading) int { return counts[a.pattern] - counts[b.pattern] })
			chosen[i], subjects[best.pattern] = best.pattern, append(subjects[best.pattern], best.subject)
		}
	}
	var alone, shared []string
	said := map[pattern]bool{}
	for i, p := range chosen {
		switch of := subjects[p]; {
		case len(of) < minSummed:
			alone = append(alone, sentences[i])
		case !said[p]:
			said[p] = true
			shared = append(shared, fmt.Sprintf("for %d %ss (%s): %s", len(of), p.noun, firstFew(of), p.text))
		}
	}
	return append(alone, shared...)
}

// nounFor says whether a word names a zone or a team of one of the policies. It is "" if it names neither.
func nounFor(word string, policies []*Policy) string {
	for _, policy := range policies {
		if _, isZone := policy.Zones[record.Name(word)]; isZone {
			return "zone"
		}
		if _, isTeam := policy.Teams[word]; isTeam {
			return "team"
		}
	}
	return ""
}

// firstFew names the first few of at least minSummed names.
func firstFew(names []string) string {
	return fmt.Sprintf("%s and %d more", strings.Join(names[:namedInSummary], ", "), len(names)-namedInSummary)
}
