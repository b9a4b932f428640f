package reconcile

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// DNS does not say who gave a value of a shared TXT set, and once a value is withdrawn the files do not say so either. So
// the Memory does. A value that it does not list was added by hand, and is the holder's to remove. If it knows nothing of
// the name, as after the state was lost, the value may be any team's, and the most cautious strategy among them counts.

// Gift says that a team gave a value to the shared TXT set at a name.
type Gift struct {
	Name record.Name
	// Value is a digest, as a value can be long.
	Value string
	Team  string
}

func digestOf(value record.Value) string {
	sum := sha256.Sum256([]byte(value.Text))
	return hex.EncodeToString(sum[:8])
}

// declaredIn returns what a team's files give to the set in one version of the zone, whatever the team's strategy is.
func (s *sharedSet) declaredIn(zone *zones.Zone, team string) (values []record.Value) {
	for _, rec := range slices.Concat(zone.RecordsAt(s.key.Name), zone.ContributionsAt(s.key.Name)) {
		if rec.Team == team && rec.Type == record.TXT && rec.Providers.Has(s.plan.Provider) {
			values = append(values, s.stored(&rec.Set).ExactValues()...)
		}
	}
	return values
}

// teamsWith returns the set's teams that pass a test, the holder first.
func (s *sharedSet) teamsWith(test func(team string) bool) []string {
	return slices.DeleteFunc(slices.Clone(s.teams), func(team string) bool { return !test(team) })
}

// giversOf returns the teams that ask for a value now.
func (s *sharedSet) giversOf(value record.Value) []string {
	return s.teamsWith(func(team string) bool { return hasValue(s.given[team], value) })
}

// formerGiversOf returns the teams that gave a live value, or may have. It is empty for one that was added by hand, or
// by a team that no longer has a right to the set.
func (s *sharedSet) formerGiversOf(value record.Value) []string {
	memory, digest := s.in.Memory, digestOf(value)
	givers := s.teamsWith(func(team string) bool {
		return memory.Gifts[Gift{Name: s.key.Name, Value: digest, Team: team}] || memory.Zone != nil && hasValue(s.declaredIn(memory.Zone, team), value)
	})
	switch {
	case len(givers) > 0 || s.remembered:
		return givers
	case zones.IsMailPolicy(value):
		return s.teams[:1]
	}
	return s.teams
}

// rememberGivers notes who gives each value, and who gave each live one that is withdrawn. A team that cannot be heard
// just now keeps its part in a value that another team gives too.
func (s *sharedSet) rememberGivers() {
	remember := func(team string, value record.Value) {
		s.next.Gifts[Gift{Name: s.key.Name, Value: digestOf(value), Team: team}] = true
	}
	for team, values := range s.given {
		for _, value := range values {
			remember(team, value)
		}
	}
	listed := map[string]bool{}
	for _, value := range valuesOf(s.current.Set) {
		listed[digestOf(value)] = true
		withdrawn := len(s.giversOf(value)) == 0
		for _, team := range s.formerGiversOf(value) {
			if withdrawn || s.zone.Members[team].Partial || s.isUnsure(team) {
				remember(team, value)
			}
		}
	}
	for gift := range s.in.Memory.Gifts {
		if s.in.MayLag && gift.Name == s.key.Name && !listed[gift.Value] {
			s.next.Gifts[gift] = true // a value that the listing lacks so far may yet turn up
		}
	}
}

// mostCautious returns the first of the teams whose strategy lets the least happen.
func (s *sharedSet) mostCautious(teams []string) string {
	for _, strategy := range []zones.Strategy{zones.Disabled, zones.DryRun} {
		for _, team := range teams {
			if s.zone.Members[team].Strategy == strategy {
				return team
			}
		}
	}
	return teams[0]
}
