package approval

import (
	"maps"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones"
)

// heldChanges knows what the last pass of each target held, and whether that is the whole picture for a team.
type heldChanges struct {
	targets map[reconcile.Target]*targetState
	byTeam  map[string]byTarget
	// unplanned counts, for each team, its targets that have had no pass since their zone last changed.
	unplanned map[string]int
	// unknown holds the targets that are unplanned, or that their last pass could not read.
	unknown map[reconcile.Target]bool
	// deleting holds the teams whose unapproved deletions the last pass of a target has left to the next, as while their
	// other zones are being counted. Those may yet be held, or be made.
	deleting map[reconcile.Target][]string
	// changed holds the teams whose plan id has to be matched against the files again.
	changed map[string]bool
}

type targetState struct {
	// zone is in force, and planned is what the last pass planned.
	zone, planned *zones.Zone
	held          map[string]reconcile.Fingerprints
	// unread is true if the last pass could not list the zone.
	unread bool
	// frozen is true if the last pass was made during a freeze.
	frozen bool
}

func newHeldChanges() heldChanges {
	return heldChanges{
		targets:   map[reconcile.Target]*targetState{},
		byTeam:    map[string]byTarget{},
		unplanned: map[string]int{},
		unknown:   map[reconcile.Target]bool{},
		deleting:  map[reconcile.Target][]string{},
		changed:   map[string]bool{},
	}
}

// follow takes the zones that are now in force.
func (h *heldChanges) follow(zonesInForce map[reconcile.Target]*zones.Zone) {
	for target := range h.targets {
		if zonesInForce[target] == nil {
			h.replace(target, nil)
			delete(h.targets, target)
			delete(h.unknown, target)
			delete(h.deleting, target)
		}
	}
	clear(h.unplanned)
	for target, zone := range zonesInForce {
		if h.targets[target] == nil {
			h.targets[target] = &targetState{}
		}
		t := h.targets[target]
		t.zone = zone
		if t.planned != zone {
			h.unknown[target] = true
			h.countUnplanned(zone, 1)
		}
	}
	for team := range h.byTeam {
		h.changed[team] = true // the files may list other ids now
	}
}

func (h *heldChanges) record(pass Pass) {
	target := pass.Plan.Target
	t := h.targets[target]
	if t == nil || pass.Zone != t.zone {
		return // a later pass plans the zone that is in force
	}
	if t.planned != t.zone {
		t.planned = t.zone
		h.countUnplanned(t.zone, -1)
	}
	t.unread = pass.Plan.Unread
	delete(h.unknown, target)
	if pass.Plan.Unread {
		h.unknown[target] = true
	}
	delete(h.deleting, target)
	if teams := pass.Plan.DeletingTeams(); len(teams) > 0 {
		h.deleting[target] = teams
	}
	h.replace(target, pass.Held)
	frozen := pass.Plan.Freeze != zones.Freeze{}
	if t.frozen && !frozen {
		for team := range h.byTeam {
			h.changed[team] = true // the ids in the teams' own files count again
		}
	}
	t.frozen = frozen
}

func (h *heldChanges) countUnplanned(zone *zones.Zone, step int) {
	for team := range zone.Members {
		h.unplanned[team] += step
	}
}

// replace sets what is held at a target.
func (h *heldChanges) replace(target reconcile.Target, held map[string]reconcile.Fingerprints) {
	t := h.targets[target]
	for team := range t.held {
		if held[team] != nil {
			continue
		}
		h.changed[team] = true
		delete(h.byTeam[team], target)
		if len(h.byTeam[team]) == 0 {
			delete(h.byTeam, team)
		}
	}
	for team, changes := range held {
		if maps.Equal(changes, t.held[team]) {
			continue
		}
		h.changed[team] = true
		if h.byTeam[team] == nil {
			h.byTeam[team] = byTarget{}
		}
		h.byTeam[team][target] = changes
	}
	t.held = held
}

// takeChanged returns the teams with held changes whose plan ids are due to be matched. A team that has an
// unplanned target is left for later, since its id is not known yet.
func (h *heldChanges) takeChanged() (teams []string) {
	for team := range h.changed {
		if h.unplanned[team] > 0 {
			continue
		}
		delete(h.changed, team)
		if h.byTeam[team] != nil {
			teams = append(teams, team)
		}
	}
	return teams
}

// complete reports whether every target in force has been read and planned.
func (h *heldChanges) complete() bool { return len(h.targets) > 0 && len(h.unknown) == 0 }
