package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// nameFlag is a flag whose value is a full DNS name.
type nameFlag struct{ name *record.Name }

func (f nameFlag) Type() string   { return "name" }
func (f nameFlag) String() string { return string(*f.name) }

func (f nameFlag) Set(text string) (err error) {
	if *f.name != "" {
		return errGivenTwice
	}
	*f.name, err = record.ParseName(text)
	return err
}

// teamFlag refuses an empty value, which an unset variable in a script would give, and which would widen the scope to all teams.
type teamFlag struct{ team *string }

func (f teamFlag) Type() string   { return "team" }
func (f teamFlag) String() string { return *f.team }

func (f teamFlag) Set(text string) error {
	switch {
	case *f.team != "":
		return errGivenTwice
	case text == "":
		return errors.New("the team is empty")
	}
	*f.team = text
	return nil
}

var errGivenTwice = errors.New("give it only once")

// scope is the part of the estate that plan or apply works on: what matches all the fields that are set. The zero scope is everything.
type scope struct {
	team       string
	zone, name record.Name
}

func (s *scope) addFlags(flags *pflag.FlagSet) {
	flags.Var(teamFlag{team: &s.team}, "team", "only the names that this `TEAM` holds")
	flags.Var(nameFlag{name: &s.zone}, "zone", "only this `ZONE`")
	flags.Var(nameFlag{name: &s.name}, "name", "only this full `NAME`, and none below it")
}

// check returns an error if the policy shows that nothing can match. An unusable policy has its own errors.
func (s scope) check(estate *zones.Estate) error {
	if s == (scope{}) || estate.Policy == nil {
		return nil
	}
	zone, inZone := estate.Policy.ZoneOf(s.name)
	holder, _ := estate.Policy.Holder(s.name)
	switch {
	case s.team != "" && estate.Teams[s.team] == nil:
		return fmt.Errorf("the policy has no team %q; %s", s.team, yamlfile.Suggest(s.team, slices.Sorted(maps.Keys(estate.Teams))))
	case s.zone != "" && estate.Zones[s.zone] == nil:
		return fmt.Errorf("the policy has no zone %s", s.zone)
	case s.name != "" && !inZone:
		return fmt.Errorf("%s is in none of the policy's zones; write the name in full", s.name)
	case s.name != "" && s.zone != "" && !s.name.Within(s.zone):
		return fmt.Errorf("%s is in the zone %s, not in %s", s.name, zone, s.zone)
	case s.name != "" && s.team != "" && holder != s.team:
		return fmt.Errorf("%s is held by %s, not by %s", s.name, cmp.Or(holder, "no team"), s.team)
	case !slices.ContainsFunc(slices.Collect(maps.Values(estate.Zones)), s.hasZone):
		return fmt.Errorf("the scope matches nothing: %s has no grant in %s", s.team, cmp.Or(string(s.zone), "any zone"))
	}
	return nil
}

// hasZone reports whether some of a zone may be in the scope. At the name of a child zone, the parent has the delegation.
func (s scope) hasZone(zone *zones.Zone) bool {
	_, isMember := zone.Members[s.team]
	if s.team != "" && !isMember || s.zone != "" && s.zone != zone.Name {
		return false
	}
	child, inChild := zone.Child(s.name)
	return s.name == "" || s.name.Within(zone.Name) && (!inChild || child == s.name || s.zone != "")
}

func (s scope) hasName(zone *zones.Zone, name record.Name) bool {
	return s.hasZone(zone) && (s.name == "" || s.name == name) && (s.team == "" || s.team == zone.Holder(name))
}

// hasProblem is true for a problem that may bear on the scope. One that names no team, zone or name bears on them all.
func (s scope) hasProblem(estate *zones.Estate, problem record.Problem) bool {
	team := s.team
	if s.name != "" && estate.Policy != nil {
		team, _ = estate.Policy.Holder(s.name)
	}
	zone := estate.Zones[problem.Zone]
	otherTeam := team != "" && problem.Team != "" && problem.Team != team
	switch {
	case zone != nil && !s.hasZone(zone):
		return false
	case s.name != "" && problem.Name != "":
		return problem.Name == s.name
	case zone == nil && s.zone != "" && estate.Zones[s.zone] != nil && problem.Team != "":
		_, isMember := estate.Zones[s.zone].Members[problem.Team]
		return isMember && !otherTeam
	}
	return !otherTeam
}

// teamsToCount lists the teams whose other zones bear on the changes in the scope: the guard counts a team's deletions over all
// its zones, and a plan id covers all its held changes.
func (s scope) teamsToCount(estate *zones.Estate, plans []*reconcile.Plan) map[string]bool {
	teams := map[string]bool{}
	for _, plan := range plans {
		for i := range plan.Changes {
			if change := &plan.Changes[i]; (change.Hold != "" || change.CountsForGuard()) && s.hasName(estate.Zones[plan.Zone], change.Name) {
				teams[change.Team] = true
			}
		}
	}
	return teams
}

// narrow cuts the plans down to the scope.
func (s scope) narrow(estate *zones.Estate, plans []*reconcile.Plan) []*reconcile.Plan {
	narrowed := slices.Clone(plans)
	for i, plan := range plans {
		zone := estate.Zones[plan.Zone]
		if s.team != "" || s.name != "" || !s.hasZone(zone) {
			narrowed[i] = plan.Narrow(func(name record.Name) bool { return s.hasName(zone, name) })
		}
	}
	return narrowed
}

// checkName returns an error if the scope's name is neither declared, discovered nor live, as after a slip of the finger.
func (s scope) checkName(estate *zones.Estate, plans []*reconcile.Plan) error {
	if s.name == "" || len(plans) == 0 {
		return nil
	}
	isAtName := func(problem record.Problem) bool { return problem.Name == s.name }
	for _, plan := range plans {
		zone := estate.Zones[plan.Zone]
		if plan.Unread || plan.Manages(s.name) || len(zone.RecordsAt(s.name)) > 0 || zone.Faulty[s.name] || slices.ContainsFunc(plan.Problems, isAtName) {
			return nil
		}
	}
	return fmt.Errorf("the scope matches nothing: %s is neither declared nor live as Zonegate's; see \"zonegate explain %[1]s\"", s.name)
}
