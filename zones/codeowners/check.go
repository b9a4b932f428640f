package codeowners

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/textfile"
)

const (
	maxListed   = 3
	maxWarnings = 10
	noFile      = "there is no CODEOWNERS file"
	advice      = `; "zonegate codeowners" prints the lines to use`
)

// Version is one commit's CODEOWNERS file, which is zero if there is none, and its zone files.
// All paths are from the repository's root.
type Version struct {
	File   zones.File
	Estate *zones.Estate
}

// Review is GitHub.Review.
func Review(inForce *zones.Policy, base, merged Version, touched []string) (pressing, rest []record.Problem) {
	return GitHub.Review(inForce, base, merged, touched)
}

// Review checks a pull request. inForce may be nil. The versions' files are taken to be the ones that the forge reads.
//
// pressing warns of the unprotected files that the pull request touches, judged by the base's CODEOWNERS and
// the policy in force, and of those that it would leave newly unprotected. rest has at most one warning,
// which sums up the files that were unprotected already. A policy that names no reviewer or admin gets no warning.
func (d Dialect) Review(inForce *zones.Policy, base, merged Version, touched []string) (pressing, rest []record.Problem) {
	forge := d.rules()
	for _, given := range []string{base.File.Path, merged.File.Path} {
		if given != "" && !slices.Contains(forge.locations, given) {
			forge.locations = append(slices.Clone(forge.locations), given)
		}
	}
	if base.File.Path != merged.File.Path || string(base.File.Data) != string(merged.File.Data) {
		touched = append(slices.Clone(touched), base.File.Path, merged.File.Path)
	}
	after := cmp.Or(merged.Estate.Policy, base.Estate.Policy, inForce)
	if after == nil {
		return nil, nil
	}
	var urgent, brought, old []gap
	if judge := withNewTeams(cmp.Or(inForce, base.Estate.Policy, after), after); namesAnyone(judge) {
		urgent = forge.check(base.File, judge, touched)
	}
	files := forge.guarded(after, merged)
	known := map[gap]bool{}
	if before := cmp.Or(base.Estate.Policy, inForce); before != nil && namesAnyone(before) {
		for _, g := range forge.check(base.File, before, files) {
			known[g.unplaced()] = true
		}
	}
	shown := map[gap]bool{}
	for _, g := range urgent {
		shown[g.unplaced()] = true
	}
	for _, g := range forge.check(merged.File, after, files) {
		switch {
		case !namesAnyone(after): // a policy with no reviewers asks for no protection
		case !known[g.unplaced()] && (!shown[g.unplaced()] || g.whole != ""):
			brought = append(brought, g)
		case !shown[g.unplaced()]:
			old = append(old, g)
		}
	}
	pressing = append(forge.warnings(base.File, urgent, ""), forge.warnings(merged.File, brought, "after this merge, ")...)
	if len(old) > 0 {
		rest = []record.Problem{forge.summary(merged.File, old, "")}
	}
	return pressing, rest
}

// gap is a file that someone may change without the right review.
type gap struct {
	file, team string
	// strangers lists the owners who should not be; "" if the file has no owner.
	strangers string
	line      int
	// whole says what is wrong with all of CODEOWNERS, if anything.
	whole string
	// wholePlaced is whole with the line of the fault, where it has one.
	wholePlaced string
}

// unplaced drops the lines, so that gaps can be compared between two versions of the file.
func (g gap) unplaced() gap {
	g.line, g.wholePlaced = 0, ""
	return g
}

func namesAnyone(policy *zones.Policy) bool {
	for _, team := range policy.Teams {
		if len(team.Reviewers) > 0 {
			return true
		}
	}
	return len(policy.Admins) > 0
}

// withNewTeams adds the teams that only next knows. What next says of any other team does not count
// until it is merged.
func withNewTeams(policy, next *zones.Policy) *zones.Policy {
	teams := map[string]zones.TeamPolicy{}
	maps.Copy(teams, next.Teams)
	maps.Copy(teams, policy.Teams)
	return &zones.Policy{Path: policy.Path, Admins: policy.Admins, Teams: teams}
}

// guarded lists the files that need protection: those that exist, then those that could be added.
func (forge forgeRules) guarded(policy *zones.Policy, v Version) []string {
	dir := path.Dir(policy.Path)
	files := []string{policy.Path, path.Join(dir, policyStem+".yaml"), path.Join(dir, policyStem+".yml")}
	// A file added in an earlier place would be used instead.
	files = append(files, forge.locations[:max(slices.Index(forge.locations, v.File.Path), 0)+1]...)
	for _, name := range slices.Sorted(maps.Keys(policy.Teams)) {
		if team := v.Estate.Teams[name]; team != nil {
			files = append(files, team.Files...)
		}
		for _, suffix := range []string{".yaml", ".yml", "/*.yaml", "/*.yml", "/*/*.yaml"} {
			files = append(files, path.Join(dir, name)+suffix)
		}
	}
	return files
}

func (forge forgeRules) check(owners zones.File, policy *zones.Policy, files []string) []gap {
	var rules *ruleset
	err := owners.Err
	if err == nil {
		rules, err = forge.parse(owners)
	}
	var gaps []gap
	seen := map[string]bool{"": true}
	for _, file := range files {
		team, counts := forge.teamOf(policy, file)
		if !counts || seen[file] {
			continue
		}
		seen[file] = true
		g := gap{file: file, team: team}
		if err == nil {
			var safe bool
			safe, err = g.judge(rules, slices.Concat(policy.Admins, policy.Teams[team].Reviewers))
			if safe {
				continue
			}
		}
		switch {
		case owners.Path == "":
			g.whole, g.wholePlaced = noFile, noFile
		case err != nil:
			g.blame("CODEOWNERS cannot be checked", err)
		case rules.misencoded != nil:
			g.blame("CODEOWNERS cannot be read whole", rules.misencoded)
		}
		gaps = append(gaps, g)
	}
	return gaps
}

// blame records what is wrong with all of CODEOWNERS.
func (g *gap) blame(what string, cause error) {
	g.wholePlaced = fmt.Sprintf("%s (%v)", what, cause)
	g.whole = g.wholePlaced
	if fault, ok := errors.AsType[*textfile.Error](cause); ok {
		g.whole = fmt.Sprintf("%s (%s)", what, fault.Message)
	}
}

// judge fills in the gap, unless a change to the file needs an approval that only the allowed can give.
func (g *gap) judge(rules *ruleset, allowed []string) (safe bool, err error) {
	approvals, err := rules.approvals(g.file, &rules.work)
	if err != nil {
		return false, err
	}
	isStranger := func(o owner) bool {
		return !slices.ContainsFunc(allowed, func(name string) bool { return strings.EqualFold(name, o.name) })
	}
	if slices.ContainsFunc(approvals, func(owners []owner) bool { return !slices.ContainsFunc(owners, isStranger) }) {
		return true, nil
	}
	var strangers []string
	for _, o := range slices.Concat(approvals...) {
		if isStranger(o) {
			strangers = append(strangers, o.name)
			g.line = cmp.Or(g.line, o.line)
		}
	}
	slices.Sort(strangers)
	g.strangers = strings.Join(slices.Compact(strangers), " ")
	return false, nil
}

// warnings gives one warning for each team and cause, or one in all if they would be many.
func (forge forgeRules) warnings(owners zones.File, gaps []gap, when string) []record.Problem {
	var causes []gap
	files := map[gap][]string{}
	for _, g := range gaps {
		cause := gap{team: g.team, strangers: g.strangers}
		if g.strangers != "" {
			cause.line = g.line
		}
		if files[cause] == nil {
			causes = append(causes, cause)
		}
		files[cause] = append(files[cause], g.file)
		if g.whole != "" || len(causes) > maxWarnings {
			return []record.Problem{forge.summary(owners, gaps, when)}
		}
	}
	var problems []record.Problem
	for _, cause := range causes {
		fault := forge.unowned + " changes to " + list(files[cause])
		if cause.strangers != "" {
			allowed := "the admins"
			if cause.team != "" {
				allowed = "the reviewers of " + cause.team + " or the admins"
			}
			fault = fmt.Sprintf("%s, not among %s, %s changes to %s", list(strings.Fields(cause.strangers)), allowed, forge.empowered, list(files[cause]))
		}
		problem := record.Warnf(record.CodeUnprotected, record.Position{File: owners.Path, Line: cause.line}, "%s%s%s", when, fault, advice)
		problem.Team = cause.team
		problems = append(problems, problem)
	}
	return problems
}

func (forge forgeRules) summary(owners zones.File, gaps []gap, when string) record.Problem {
	var subjects []string
	seen := map[string]bool{}
	lead := "CODEOWNERS does not protect "
	for _, g := range gaps {
		subject := g.team + "'s files"
		if slices.Contains(forge.locations, g.file) {
			subject = g.file
		} else if g.team == "" {
			subject = "the policy"
		}
		if !seen[subject] {
			seen[subject] = true
			subjects = append(subjects, subject)
		}
		if g.whole != "" {
			lead = g.wholePlaced + ", so no review is assured for "
		}
	}
	return record.Warnf(record.CodeUnprotected, record.Position{File: owners.Path}, "%s%s%s%s", when, lead, list(subjects), advice)
}

func list(items []string) string {
	if len(items) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxListed], ", "), len(items)-maxListed)
	}
	return strings.Join(items, ", ")
}

// teamOf returns the team that a file speaks for, or "" for the policy and CODEOWNERS. It reports
// false for a file that speaks for nobody.
func (forge forgeRules) teamOf(policy *zones.Policy, file string) (string, bool) {
	stem, _, nested := strings.Cut(strings.TrimPrefix(file, path.Dir(policy.Path)+"/"), "/")
	if !nested {
		stem = strings.TrimSuffix(stem, path.Ext(stem))
	}
	if slices.Contains(forge.locations, file) || stem == policyStem && !nested {
		return "", true
	}
	_, known := policy.Teams[stem]
	return stem, known
}
