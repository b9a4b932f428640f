package doctor

import (
	"maps"
	"path"
	"slices"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// files is the zone files, as the other checks need them.
type files struct {
	// lines has the result of the check of the policy.
	lines []Line
	// estate is nil unless there is a usable policy.
	estate *zones.Estate
	needs  render.Needs
}

// noPolicy is why a check that needs the zone files is skipped.
const noPolicy = "it needs a usable policy"

func (e *exam) loadFiles() files {
	about := Topic{Check: Policy}
	var estate *zones.Estate
	where := "on this machine"
	if e.Dir != nil {
		var err error
		if estate, err = zones.LoadDir(*e.Dir); err != nil {
			return files{lines: []Line{about.failed("%v", err).fix(`Name the directory with --dir, or start one with "zonegate init".`)}}
		}
	} else {
		branch := e.branch()
		if branch.line.Status != OK {
			return files{lines: []Line{about.skipped("Git gave no zone files; to check a local copy meanwhile, give --dir")}}
		}
		if below, found := policyBelow(e.Config.Git.Dir, branch.tip); found {
			return files{lines: []Line{about.failed("%s on %s has no policy, but %s has one", e.Config.Git.Dir, e.Config.Git.Branch, below).
				fix("Set git.dir to %s.", below)}}
		}
		var contents []zones.File
		for _, file := range branch.tip.Files {
			contents = append(contents, zones.File(file))
		}
		estate, where = zones.Load(e.Config.Git.Dir, contents, nil), "on "+e.Config.Git.Branch
	}
	if estate.Policy == nil {
		return files{lines: problemLines(about, estate.Problems(), "Correct that file "+where+". Nothing is applied from files whose policy is unusable.")}
	}

	result := files{estate: estate}
	for _, zone := range estate.Zones {
		result.needs.Add(zone)
	}
	policy := estate.Policy
	misfits := slices.Concat(policy.CheckProviders(slices.Sorted(maps.Keys(e.Config.Providers))), e.CheckOwnership(estate))
	result.lines = problemLines(about, misfits, "Change the policy or the configuration's providers, so that they agree.")
	if len(result.lines) == 0 {
		result.lines = []Line{about.ok("%s %s has %s and %s", policy.Path, where, count(len(policy.Zones), "zone"), count(len(policy.Teams), "team"))}
	}
	return result
}

// policyBelow finds a folder below dir that has a policy, if dir itself has none. That is how it looks when git.dir names the
// folder that was given to init, and not the zones directory in it.
func policyBelow(dir string, tip gitsync.Snapshot) (below string, found bool) {
	var folders []string
	for _, file := range tip.Files {
		if name := path.Base(file.Path); name == "_policy.yaml" || name == "_policy.yml" {
			folders = append(folders, path.Dir(file.Path))
		}
	}
	if len(folders) == 0 || slices.Contains(folders, path.Clean(dir)) {
		return "", false
	}
	return slices.Min(folders), true
}

func (e *exam) checkFiles() []Line {
	about, files := Topic{Check: Files}, e.files()
	if files.estate == nil {
		return append(slices.Clone(files.lines), about.skipped(noPolicy))
	}
	problems := append(files.estate.Problems(), files.estate.CheckClusters(e.Config.Clusters())...)
	lines := problemLines(about, problems, "Correct that file. Until then, the records with an error are held back.")
	if len(lines) == 0 {
		lines = []Line{about.ok("the team files have no errors")}
	}
	return slices.Concat(files.lines, lines)
}

// unsourced is the status for records whose source the configuration lacks. A controller would never publish them. Without a git
// section there is no controller, and each plan or apply can be given --wan-ip and --manifests.
func (e *exam) unsourced() Status {
	if e.Config.Git == nil {
		return Warning
	}
	return Failed
}

// problemLines gives a line to each of the first few errors, and counts the others. Warnings are for validate to give.
func problemLines(about Topic, problems []record.Problem, fix string) []Line {
	problems = slices.DeleteFunc(record.SortProblems(problems), func(problem record.Problem) bool { return problem.Severity != record.Error })
	var lines []Line
	for _, problem := range problems[:min(len(problems), maxNamed)] {
		lines = append(lines, about.failed("%s: %s", problem.Position, problem.Message).fix("%s", fix))
	}
	if more := len(problems) - maxNamed; more > 0 {
		lines = append(lines, about.failed("%s", count(more, "more error")).fix(`Run "zonegate plan" in a clone to list them all.`))
	}
	return lines
}
