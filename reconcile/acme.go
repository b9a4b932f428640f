package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// suggestIgnoringChallenges warns when an exclusive zone would lose TXT sets that an ACME client seems to have
// written. Such a deletion can fail the renewal of a certificate, and comes back with each renewal.
func (p *planner) suggestIgnoringChallenges() {
	if p.registry.ownership != zones.Exclusive {
		return
	}
	sets := map[string][]string{}
	first := map[string]record.Name{}
	for i := range p.plan.Changes {
		change := &p.plan.Changes[i]
		if !p.deletesOthersChallenge(change) {
			continue
		}
		sets[change.Team] = append(sets[change.Team], change.Key.String())
		if first[change.Team] == "" {
			first[change.Team] = change.Name
		}
	}
	p.warnTeams(record.CodeConflict, sets, func(team, list string) string {
		return fmt.Sprintf("no file declares these, so they are to be deleted from the exclusive zone %s: %s; if an ACME client writes them, "+
			"add ignore: [%s] to that zone in the policy", p.zone.Name, list, p.entryForChallenges(first[team]))
	})
}

// deletesOthersChallenge reports whether a change deletes the answer to a challenge, with no sign that Zonegate wrote it.
func (p *planner) deletesOthersChallenge(change *Change) bool {
	if change.Action != Delete || !zones.Challenge.Publishes(change.Key) {
		return false
	}
	solves := func(rule *zones.Rule) bool { return rule.Kind == zones.Challenge && rule.Team == change.Team }
	return change.mark.Before == nil && !p.next.Removed[change.Key] && !wantsName(p.desired, change.Name) && !slices.ContainsFunc(p.zone.Rules, solves)
}

// entryForChallenges returns the widest ignore entry that covers the TXT at a name, and nothing that the zone's files ask for.
func (p *planner) entryForChallenges(name record.Name) zones.IgnoreEntry {
	var asked []record.Type
	note := func(key record.Key) {
		if strings.HasPrefix(string(key.Name), zones.ChallengePrefix) {
			asked = append(asked, key.Type)
		}
	}
	for _, rec := range p.zone.Records {
		note(rec.Key())
	}
	for _, want := range p.desired.Records {
		note(want.Key())
	}
	solves := slices.ContainsFunc(p.zone.Rules, func(rule *zones.Rule) bool { return rule.Kind == zones.Challenge })
	switch {
	case solves || slices.Contains(asked, record.TXT):
		return zones.IgnoreEntry{Name: name, Types: []record.Type{record.TXT}}
	case len(asked) > 0:
		return zones.IgnoreEntry{Label: name.FirstLabel(), Types: []record.Type{record.TXT}}
	}
	return zones.IgnoreEntry{Label: name.FirstLabel()}
}
