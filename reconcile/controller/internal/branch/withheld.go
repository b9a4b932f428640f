package branch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller/internal/state"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Withholds reports whether some of the files are not those of the commit, for want of approval.
func (f *Files) Withholds() bool { return len(f.withheld) > 0 }

// withheldPart returns a part's entry, or the one that it would begin with.
func (f *Files) withheldPart(part zones.Part) state.Withheld {
	for _, entry := range f.withheld {
		if entry.Part == part {
			return entry
		}
	}
	return state.Withheld{Part: part, From: f.Commit}
}

// withoutUndecided returns the same files, with a merge now known to lack approval for a part.
func (f *Files) withoutUndecided(part zones.Part, pull state.Pull) *Files {
	files := *f
	files.withheld = slices.Clone(f.withheld)
	for i := range files.withheld {
		if entry := &files.withheld[i]; entry.Part == part {
			entry.Undecided = slices.DeleteFunc(slices.Clone(entry.Undecided), func(u state.Undecided) bool { return u.Pull == pull })
		}
	}
	return &files
}

// Unapproved returns an error for each part that one of the pull requests changed, and that is withheld. The links
// decide how a pull request is named.
func (f *Files) Unapproved(pulls []int, links gitsync.Links) (problems []record.Problem) {
	for _, entry := range f.withheld {
		if slices.ContainsFunc(entry.Pulls, func(number int) bool { return slices.Contains(pulls, number) }) {
			problems = append(problems, f.explain(entry, record.Error, links))
		}
	}
	return problems
}

func (f *Files) withheldWarnings(links gitsync.Links) (problems []record.Problem) {
	for _, entry := range f.withheld {
		problems = append(problems, f.explain(entry, record.Warning, links))
	}
	return problems
}

func (f *Files) explain(entry state.Withheld, severity record.Severity, links gitsync.Links) record.Problem {
	cause := "a direct push"
	if len(entry.Pulls) > 0 {
		var references []string
		for _, number := range entry.Pulls {
			references = append(references, links.PullReference(number))
		}
		cause = strings.Join(references, ", ")
	}
	who := WhoMustApprove(f.Estate.Policy, entry.Part)
	reason := "what was merged lacks the approval of " + who + ". It comes along with the next approved pull request that changes " + DescribePart(entry.Part)
	if len(entry.Undecided) > 0 {
		reason = "it needs the approval of " + who + ", and the forge does not show who is in one of those teams. It is judged once the token may read that team"
	}
	problem := record.Problem{
		Severity: severity,
		Code:     record.CodeUnreviewed,
		Message:  fmt.Sprintf("the change to %s by %s is not applied, and commit %s still counts there: %s", DescribePart(entry.Part), cause, entry.From.Short(), reason),
	}
	if f.Estate.Teams[string(entry.Part)] != nil {
		problem.Team = string(entry.Part)
	}
	return problem
}

// withhold returns the files of a commit, with the withheld parts as old has them. They share what they can with like.
func (l *loader) withhold(commit *Files, old Parts, withheld []state.Withheld, like *Files) *Files {
	if len(withheld) == 0 {
		return commit
	}
	parts := commit.Parts(l.dir)
	for _, entry := range withheld {
		parts[entry.Part] = old[entry.Part]
	}
	files := Parse(l.dir, parts.Snapshot(commit.Commit, commit.CodeOwners), like)
	files.withheld = withheld
	return files
}

// loadWithheld rebuilds the files that were in force from the commits that the state names.
func (l *loader) loadWithheld(commit gitsync.Hash, withheld []state.Withheld) (*Files, error) {
	files, err := l.load(commit)
	if err != nil {
		return nil, err
	}
	old := Parts{}
	for _, entry := range withheld {
		snapshot, err := l.repo.Snapshot(entry.From)
		if err != nil {
			return nil, err
		}
		old[entry.Part] = PartsOf(l.dir, snapshot.Files)[entry.Part]
	}
	return l.withhold(files, old, withheld, files), nil
}

// mayBeLive returns the files in force with one withheld part in turn as an earlier process may have applied it. They count as
// later commits, so that the rule against rollbacks keeps them. The commit's other parts would not do, since those are older.
func (l *loader) mayBeLive(inForce *Files) []*Files {
	if l.doubtedOf == inForce {
		return l.doubted
	}
	l.doubtedOf, l.doubted = inForce, nil
	for _, entry := range inForce.withheld {
		for _, commit := range entry.MayBeLive {
			snapshot, err := l.repo.Snapshot(commit)
			if err != nil {
				l.doubtedOf = nil // the next poll tries again
				continue
			}
			parts := inForce.Parts(l.dir).With(PartsOf(l.dir, snapshot.Files), entry.Part)
			files := Parse(l.dir, parts.Snapshot(commit, inForce.CodeOwners), inForce)
			files.withheld = inForce.withheld
			l.doubted = append(l.doubted, files)
		}
	}
	return l.doubted
}
