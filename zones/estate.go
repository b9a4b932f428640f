// Package zones reads the desired state: the policy and the team files. It checks all that can be
// checked without asking a provider or a cluster, and leaves out of its result whatever is unsound.
package zones

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/zonegate/zonegate/zones/record"
)

// Estate is one version of the zones directory, parsed and checked. It is never modified.
type Estate struct {
	// Policy is nil if it is missing or has an error. There are then no teams and no zones.
	Policy *Policy
	Teams  map[string]*Team
	Zones  map[record.Name]*Zone

	policyFile     File
	policyProblems []record.Problem
	files          map[string]*teamFile
	problems       []record.Problem
	// unattributed is true if some file may declare records that cannot be attributed to a team: it is of
	// no team in the policy, or its encoding hides its names. Names that no team's file speaks for then get no deletions.
	unattributed bool
}

// Team is what a team's files say about the team as a whole.
type Team struct {
	Strategy Strategy
	Approve  []string
	Files    []string
	// ApproveFile is the first of its files that has the key approve, or "".
	ApproveFile string
	// Partial is true if its files could not be read whole. It then gets no deletions.
	Partial bool
}

// Load parses the files of the directory dir. What has not changed since previous, which may be
// nil, is neither parsed nor checked again: a Zone is the same pointer if all that bears on it is the same.
func Load(dir string, files []File, previous *Estate) *Estate {
	previous = cmp.Or(previous, &Estate{})
	estate := &Estate{Teams: map[string]*Team{}, Zones: map[record.Name]*Zone{}, files: map[string]*teamFile{}}
	var policies []File
	var sources []*teamFile
	for _, file := range slices.SortedFunc(slices.Values(files), func(a, b File) int { return cmp.Compare(a.Path, b.Path) }) {
		file, stem := classify(path.Clean(dir), file)
		switch stem {
		case "":
		case policyStem:
			policies = append(policies, file)
		default:
			sources = append(sources, &teamFile{File: file, team: stem})
		}
	}
	parsed, ok := estate.parseFiles(sources, previous)
	if !ok {
		return estate
	}
	estate.loadPolicy(dir, policies, previous)
	if estate.Policy != nil {
		estate.assemble(parsed, previous)
	}
	return estate
}

// parseFiles parses the team files that have changed. If the directory as a whole is over a limit, it
// reports that and returns false.
func (e *Estate) parseFiles(sources []*teamFile, previous *Estate) (parsed []*teamFile, ok bool) {
	refuse := func(file *teamFile, limit string) ([]*teamFile, bool) {
		e.problems = append(e.problems, record.Errorf(record.CodeInvalid, record.Position{File: file.Path},
			"with this file the directory is over the %s; split it among several installations", limit))
		return nil, false
	}
	if file := plainlyOverRecordLimit(sources); file != nil {
		return refuse(file, recordLimit)
	}
	sets, aliased := 0, 0
	for _, source := range sources {
		file := previous.files[source.Path]
		if file == nil || file.team != source.team || !sameFile(file.File, source.File) {
			file = parseTeamFile(source.File, source.team).sharing(file)
		}
		for _, b := range file.blocks {
			sets += len(b.records) + len(b.faulty) + len(b.rules)
		}
		if sets > maxRecordSets {
			return refuse(file, recordLimit)
		}
		aliased += file.aliased
		if aliased > maxDirAliased {
			return refuse(file, aliasLimit)
		}
		if len(e.problems) > maxFileProblems && len(file.problems) > 1 {
			brief := *file // never reused, as the next load may have room for all its problems
			brief.problems = []record.Problem{file.problems[0]}
			file = &brief
		} else {
			e.files[file.Path] = file
		}
		parsed = append(parsed, file)
		e.problems = append(e.problems, file.problems...)
	}
	return parsed, true
}

func sameFile(a, b File) bool {
	return a.Err == nil && b.Err == nil && a.Path == b.Path && bytes.Equal(a.Data, b.Data)
}

func (e *Estate) loadPolicy(dir string, candidates []File, previous *Estate) {
	switch {
	case len(candidates) == 0:
		e.policyProblems = []record.Problem{record.Errorf(record.CodeInvalid, record.Position{File: path.Join(dir, policyStem+".yaml")},
			`the policy is missing; "zonegate init" writes one to start from`)}
	case len(candidates) > 1:
		e.policyProblems = []record.Problem{record.Errorf(record.CodeDuplicate, record.Position{File: candidates[1].Path},
			"there is also %s; keep one policy", candidates[0].Path)}
	case sameFile(candidates[0], previous.policyFile):
		e.policyFile, e.Policy, e.policyProblems = previous.policyFile, previous.Policy, previous.policyProblems
	default:
		e.policyFile = candidates[0]
		e.Policy, e.policyProblems = parsePolicy(e.policyFile)
	}
}

// Problems returns every problem in the files, sorted.
func (e *Estate) Problems() []record.Problem {
	problems := slices.Concat(e.policyProblems, e.problems)
	for _, zone := range e.Zones {
		problems = append(problems, zone.Problems...)
	}
	return record.SortProblems(problems)
}

// Approves reports whether the team's files or the policy list the plan id.
func (e *Estate) Approves(team, id string) bool {
	if t := e.Teams[team]; t != nil && slices.Contains(t.Approve, id) {
		return true
	}
	return e.Policy != nil && slices.Contains(e.Policy.Approve, id)
}

func (e *Estate) report(team string, problem record.Problem) {
	problem.Team = team
	e.problems = append(e.problems, problem)
}

// assemble joins the team files to the policy.
func (e *Estate) assemble(files []*teamFile, previous *Estate) {
	for name := range e.Policy.Teams {
		e.Teams[name] = &Team{}
	}
	blocks := map[record.Name][]*block{}
	teamNames, zoneNames := slices.Sorted(maps.Keys(e.Teams)), slices.Sorted(maps.Keys(e.Policy.Zones))
	for _, file := range files {
		team := e.Teams[file.team]
		if team == nil {
			e.unattributed = true
			team = &Team{}
			e.report(file.team, record.Errorf(record.CodeNotGranted, record.Position{File: file.Path, Line: 1},
				"the path names the team %q, which is not in the policy; add it there, or rename the file%s",
				file.team, suggest(e.problems, ": ", file.team, teamNames)))
		}
		e.unattributed = e.unattributed || file.misencoded
		e.join(team, file)
		for _, b := range file.blocks {
			if _, known := e.Policy.Zones[b.zone]; known {
				blocks[b.zone] = append(blocks[b.zone], b)
				continue
			}
			team.Partial = true // it may be the misspelt name of a zone where the team has records
			e.report(file.team, record.Errorf(record.CodeNotGranted, b.at, "the zone %s is not in the policy%s",
				b.zone, suggest(e.problems, "; ", string(b.zone), zoneNames)))
		}
	}
	for _, team := range e.Teams {
		team.Strategy = cmp.Or(team.Strategy, FullSync)
		// A file under an unknown name may be a renamed one, whose records are still wanted.
		team.Partial = team.Partial || e.unattributed && len(team.Files) == 0
	}
	settings := e.settingsOf(previous, blocks)
	if settings == nil {
		settings = e.settings(blocks)
	}
	for name, setting := range settings {
		if zone := previous.Zones[name]; zone != nil && zone.builtFrom(setting, blocks[name]) {
			e.Zones[name] = zone
		} else {
			e.Zones[name] = newZone(setting, blocks[name])
		}
	}
}

// join adds a file to its team. Where files disagree on the strategy, the more cautious one counts.
func (e *Estate) join(team *Team, file *teamFile) {
	if file.strategy != "" && team.Strategy != "" && file.strategy != team.Strategy && file.strategyAt.Line != 0 {
		e.report(file.team, record.Errorf(record.CodeConflict, file.strategyAt, "the strategy is %s here but %s in another of the team's files (%s); say it once",
			file.strategy, team.Strategy, someOf(team.Files)))
	}
	if slices.Index(strategies, file.strategy) > slices.Index(strategies, team.Strategy) {
		team.Strategy = file.strategy
	}
	team.Approve = append(team.Approve, file.approve...)
	if file.hasApprove && team.ApproveFile == "" {
		team.ApproveFile = file.Path
	}
	team.Files = append(team.Files, file.Path)
	team.Partial = team.Partial || file.partial
}

// settings cuts the policy and the teams down to what bears on each zone.
func (e *Estate) settings(blocks map[record.Name][]*block) map[record.Name]*Setting {
	discovering := map[string][]record.Name{}
	settings := make(map[record.Name]*Setting, len(e.Policy.Zones))
	names := slices.Sorted(maps.Keys(e.Policy.Zones))
	for _, name := range names {
		settings[name] = &Setting{
			Name: name, ZonePolicy: e.Policy.Zones[name], Freeze: e.Policy.Freeze, grants: map[record.Name]string{},
			children: map[record.Name][]*Rule{}, ignored: newIgnoreList(e.Policy.Zones[name]),
			Members: map[string]Member{NoTeam: {Strategy: FullSync, Partial: e.unattributed, MaxDeletes: DefaultTeamMaxDeletes}},
		}
		for _, b := range blocks[name] {
			if len(b.rules) > 0 {
				discovering[b.team] = append(discovering[b.team], name)
			}
		}
	}
	admit := func(setting *Setting, team string) {
		setting.Members[team] = Member{
			Strategy: e.Teams[team].Strategy, Partial: e.Teams[team].Partial,
			Namespaces: e.Policy.Teams[team].Namespaces, Nodes: e.Policy.Teams[team].Nodes, Discovering: discovering[team],
			MaxDeletes: e.Policy.Teams[team].MaxDeletes, Limits: e.Policy.Teams[team].Limits,
		}
	}
	grant := func(setting *Setting, name record.Name, team string) {
		setting.grants[name] = team
		admit(setting, team)
	}
	for name, team := range e.Policy.grants {
		if zone, ok := e.Policy.ZoneOf(name); ok {
			grant(settings[zone], name, team)
		}
	}
	for _, name := range names {
		team, covering := e.Policy.Holder(name)
		if team != "" {
			grant(settings[name], covering, team)
		}
		// A parent zone's records at or under a child's name still belong to the team that is granted that name.
		for above, ok := e.Policy.ZoneOf(name.Parent()); ok; above, ok = e.Policy.ZoneOf(above.Parent()) {
			var rules []*Rule
			for _, b := range blocks[name] {
				rules = append(rules, b.rules...)
			}
			settings[above].children[name] = rules
			for granted, team := range settings[name].grants {
				if granted.Within(name) {
					grant(settings[above], granted, team)
				}
			}
		}
	}
	for _, team := range slices.Sorted(maps.Keys(e.Policy.Teams)) {
		for _, name := range e.Policy.Teams[team].AddTXT {
			if zone, ok := e.Policy.ZoneOf(name); ok && settings[zone].addContributor(team, name) {
				admit(settings[zone], team)
			}
		}
	}
	for _, name := range names {
		for _, rec := range settings[name].childrensRecords(blocks[name]) {
			child, _ := settings[name].Child(rec.Name)
			settings[child].misfiled = append(settings[child].misfiled, rec)
		}
	}
	return settings
}
