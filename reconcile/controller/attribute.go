package controller

import (
	"regexp"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// splitChanges parts changes into those that the base has too, held or not alike, and the new ones.
func splitChanges(changes, base []reconcile.Change) (old, added []reconcile.Change) {
	if len(base) == 0 {
		return nil, changes
	}
	heldInBase := make(map[string]bool, len(base))
	for i := range base {
		heldInBase[base[i].Fingerprint()] = base[i].Hold != ""
	}
	for _, change := range changes {
		if held, ok := heldInBase[change.Fingerprint()]; ok && held == (change.Hold != "") {
			old = append(old, change)
		} else {
			added = append(added, change)
		}
	}
	return old, added
}

var lineNumber = regexp.MustCompile(`(\.ya?ml:|line )\d+`)

// splitProblems parts problems into those that the base has too, on whatever line, and the new ones.
func splitProblems(problems, base []record.Problem) (old, added []record.Problem) {
	unplaced := func(problem record.Problem) record.Problem {
		problem.Line, problem.Message = 0, lineNumber.ReplaceAllString(problem.Message, "$1")
		return problem
	}
	counts := make(map[record.Problem]int, len(base))
	for _, problem := range base {
		counts[unplaced(problem)]++
	}
	for _, problem := range problems {
		if key := unplaced(problem); counts[key] > 0 {
			counts[key]--
			old = append(old, problem)
		} else {
			added = append(added, problem)
		}
	}
	return old, added
}

// isUnread reports whether the problem of a plan says that a zone could not be read.
func isUnread(problem record.Problem) bool {
	return problem.Provider != "" && problem.Team == "" && problem.File == ""
}
