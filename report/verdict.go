package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report/internal/spell"
	"github.com/zonegate/zonegate/zones/record"
)

// Stage says which command produced a summary.
type Stage int

// The stages.
const (
	Validated Stage = iota
	Planned
	Applied
)

// mood is how much attention a verdict asks for.
type mood int

const (
	calm mood = iota
	careful
	alarmed
)

func (m mood) icon() string { return [...]string{"✅", "⚠️", "❌"}[m] }

// verdict is the one line that sums up a report. It contains no text of users.
type verdict struct {
	mood  mood
	parts phrases
}

// say adds a clause if n is not zero.
func (v *verdict) say(n int, m mood, clause string) {
	if n > 0 {
		v.mood = max(v.mood, m)
		v.parts = append(v.parts, clause)
	}
}

// otherwise adds a clause if there is none yet.
func (v *verdict) otherwise(clause string) {
	if len(v.parts) == 0 {
		v.parts = append(v.parts, clause)
	}
}

func (v *verdict) String() string { return strings.Join(v.parts, "; ") }

// sentence is the verdict on its own.
func (v *verdict) sentence() string {
	text := v.String()
	return strings.ToUpper(text[:1]) + text[1:]
}

// actions lists the actions in the order in which they are shown, the most dangerous first.
var actions = []reconcile.Action{reconcile.Delete, reconcile.Update, reconcile.Create, reconcile.Adopt}

// sayChanges counts each change once: by its action if it goes ahead, or else by what stops it.
func (v *verdict) sayChanges(stage Stage, changes []reconcile.Change) {
	ahead := map[reconcile.Action]int{}
	var held, heldDeletions, failed, untried, unconfirmed int
	for i := range changes {
		switch c := &changes[i]; {
		case c.Hold != "":
			held++
			if c.Action == reconcile.Delete {
				heldDeletions++
			}
		case c.Outcome == reconcile.Failed:
			failed++
		case c.Unconfirmed:
			unconfirmed++
		case stage == Applied && c.Outcome != reconcile.Applied:
			untried++
		default:
			ahead[c.Action]++
		}
	}
	v.say(failed, alarmed, spell.Count(failed, "change")+" failed")
	v.say(untried, careful, spell.Count(untried, "change")+" not applied")
	v.say(unconfirmed, careful, spell.Count(unconfirmed, "change")+" not confirmed")

	var counts phrases
	for _, action := range actions {
		verb := "to " + string(action)
		if stage == Applied {
			verb = strings.TrimSuffix(string(action), "e") + "ed"
		}
		counts.add(ahead[action], spell.Number(ahead[action])+" "+verb)
	}
	m := calm
	if stage != Applied && ahead[reconcile.Delete] > 0 {
		m = careful
	}
	v.say(len(counts), m, strings.Join(counts, ", "))

	why := "held"
	if isFrozen(changes) {
		why = "held by the freeze"
	}
	v.say(held, careful, countChanges(held, heldDeletions, why))
}

func isFrozen(changes []reconcile.Change) bool {
	return slices.ContainsFunc(changes, func(c reconcile.Change) bool { return c.Hold == reconcile.HeldFrozen })
}

// sayPins counts the names that a pin keeps from being as declared. A plan has no change for them, so without this clause
// it would seem that nothing is to change.
func (v *verdict) sayPins(problems []record.Problem) {
	names := map[record.Name]bool{}
	for _, p := range problems {
		if isWithheldByPin(p) {
			names[p.Name] = true
		}
	}
	v.say(len(names), careful, spell.Count(len(names), "name")+" kept back by a pin")
}

func isWithheldByPin(p record.Problem) bool {
	return p.Code == record.CodePinned && p.Cause == record.CauseWithheld
}

// countChanges counts changes of some kind, and never leaves deletions unnamed.
func countChanges(n, deletions int, kind string) string {
	switch deletions {
	case n:
		return spell.Count(n, "deletion") + " " + kind
	case 0:
		return spell.Count(n, "change") + " " + kind
	}
	return fmt.Sprintf("%s %s (%s)", spell.Count(n, "change"), kind, spell.Count(deletions, "deletion"))
}

func bySeverity(problems []record.Problem) (errs, warnings []record.Problem) {
	for _, p := range problems {
		if p.Severity == record.Error {
			errs = append(errs, p)
		} else {
			warnings = append(warnings, p)
		}
	}
	return errs, warnings
}

// apartFromApprovals takes out the errors that only say who has yet to approve, since the author has nothing to fix.
func apartFromApprovals(all []record.Problem) (errs, unapproved []record.Problem) {
	for _, p := range all {
		if p.Code == record.CodeUnreviewed {
			unapproved = append(unapproved, p)
		} else {
			errs = append(errs, p)
		}
	}
	return errs, unapproved
}

func summaryVerdict(stage Stage, s reconcile.Summary) verdict {
	var v verdict
	errs, warnings := bySeverity(s.Problems)
	v.say(len(errs), alarmed, spell.Count(len(errs), "error"))
	v.sayChanges(stage, s.Changes)
	if stage == Validated {
		v.otherwise("the files are valid (" + spell.Count(len(s.Teams), "team") + ")")
	}
	v.otherwise("no changes")
	v.say(len(warnings), careful, spell.Count(len(warnings), "warning"))
	return v
}

func reviewVerdict(r Review) verdict {
	var v verdict
	errs, warnings := bySeverity(r.Problems)
	v.say(len(r.Conflicts), alarmed, "not planned: merge conflicts in "+spell.Count(len(r.Conflicts), "file"))
	errs, unapproved := apartFromApprovals(errs)
	v.say(len(errs), alarmed, spell.Count(len(errs), "error")+" to fix")
	v.say(len(unapproved), alarmed, "needs approval")
	v.say(len(r.Unread), careful, "incomplete plan: some zones could not be read")
	v.sayChanges(Planned, joinProviders(r.Changes))
	v.sayPins(warnings)
	if isFrozen(r.Changes) {
		v.mood = alarmed
	}
	along, deletions := joinProviders(r.Along), 0
	for i := range along {
		if along[i].Action == reconcile.Delete {
			deletions++
		}
	}
	origin := "from direct pushes"
	if r.bringsUnapprovedMerge() {
		origin = "from earlier unapproved changes"
	}
	v.say(len(along), careful, countChanges(len(along), deletions, origin))
	if r.Offline {
		v.otherwise("no record changes in the files")
	}
	v.otherwise("no DNS changes")
	unmended := r.unmendedErrors()
	v.say(unmended, careful, spell.Count(unmended, "older error")+" still in the changed files")
	v.say(len(r.Policy), careful, spell.Count(len(r.Policy), "policy change"))
	if len(r.Along) == 0 {
		v.say(len(r.Unreviewed), careful, spell.Count(len(r.Unreviewed), "unreviewed commit"))
	}
	v.say(len(warnings), careful, spell.Count(len(warnings), "warning"))
	if r.Offline && len(r.Conflicts) == 0 {
		v.say(1, careful, "not checked against live DNS")
	}
	return v
}

// maxDescription is the longest description of a status that forges take.
const maxDescription = 140

// CommitStatus fails a pull request for conflicts, for the errors that it brings, and if a freeze would hold its changes.
// Errors that are there without it do not fail it. While some of its zones could not be read, it is pending.
func CommitStatus(r Review) gitsync.Status {
	v := reviewVerdict(r)
	status := gitsync.Status{Verdict: gitsync.Success, Description: clip(v.sentence(), maxDescription)}
	switch {
	case len(r.Conflicts) > 0 || record.HasErrors(r.Problems) || isFrozen(r.Changes):
		status.Verdict = gitsync.Failure
	case len(r.Unread) > 0:
		status.Verdict = gitsync.Pending
	}
	return status
}

// MergeStatus is the status of a merge commit. It is a success only if all that the merge declares is live.
func MergeStatus(result MergeResult) gitsync.Status {
	v := resultVerdict(result)
	status := gitsync.Status{Verdict: gitsync.Pending, Description: clip(resultName(result)+": "+v.String(), maxDescription)}
	switch {
	case result.Failed():
		status.Verdict = gitsync.Failure
	case result.done():
		status.Verdict = gitsync.Success
	}
	return status
}

func resultName(result MergeResult) string {
	if result.done() {
		return "Merged and applied"
	}
	return "Merged"
}

func resultVerdict(result MergeResult) verdict {
	var v verdict
	errs, warnings := bySeverity(result.Problems)
	v.say(len(errs), alarmed, spell.Count(len(errs), "error"))
	v.sayChanges(Applied, joinProviders(result.Changes))
	v.sayPins(warnings)
	if result.Resumed {
		v.otherwise("nothing was left to do")
	} else {
		v.otherwise("no DNS changes")
	}
	v.say(len(warnings), careful, spell.Count(len(warnings), "warning"))
	return v
}
