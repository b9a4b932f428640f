package controller

import (
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	// patience is how often one set is refused or undone before its writes are spaced out.
	patience = 3
	// maxPostponement bounds that spacing, unless the resync interval is longer still.
	maxPostponement = time.Hour
)

// tracker remembers, from pass to pass of one target, the sets that will not stay as they are written.
type tracker struct {
	// zone is as the last plan against a live listing had it.
	zone      *zones.Zone
	struggles map[record.Key]*struggle
}

// struggle is the repeated attempt to make one set into goal, which is nil for a deletion.
type struggle struct {
	goal       *record.Set
	rounds     int
	last, next time.Time
	code       record.Code
	message    string
	// made is true if the last attempt took effect.
	made bool
}

// note counts the changes that were refused, altered or undone. It returns a problem for each that
// was made again, and can be expected to be undone again.
func (t *tracker) note(tried []reconcile.Change, failures []record.Problem, resync time.Duration) (problems []record.Problem) {
	refusals := map[record.Name]record.Problem{}
	for _, problem := range failures {
		if problem.Code != record.CodeProviderUnavailable && problem.Code != record.CodeProviderAuth {
			refusals[problem.Name] = problem
		}
	}
	for _, change := range tried {
		cause, refused := refusals[change.Name]
		switch {
		case change.Outcome == reconcile.Applied && change.Drift:
			cause = change.Errorf(record.CodeNotConverging, "%s at %s does not converge: it is changed back each time that it is written; "+
				"look for another writer, such as a second installation with the same owner", change.Key, change.Provider)
		case change.Outcome == reconcile.Applied:
			delete(t.struggles, change.Key)
			continue
		case !refused:
			continue
		}
		s := t.struggleFor(&change)
		s.rounds++
		s.made = change.Outcome == reconcile.Applied
		s.last, s.code, s.message = time.Now(), cause.Code, cause.Message
		if s.rounds < patience {
			continue
		}
		s.next = s.last.Add(backOff(2*resync, s.rounds-patience+1, max(maxPostponement, 2*resync)))
		if change.Outcome == reconcile.Applied {
			problems = append(problems, cause)
		}
	}
	return problems
}

// undone reports whether the change was made before. The last listing cannot tell after a postponement.
func (t *tracker) undone(change *reconcile.Change) bool {
	s := t.struggles[change.Key]
	return s != nil && s.made && s.goal.Same(change.After)
}

func (t *tracker) struggleFor(change *reconcile.Change) *struggle {
	if s := t.struggles[change.Key]; s != nil && s.goal.Same(change.After) {
		return s
	}
	if t.struggles == nil {
		t.struggles = map[record.Key]*struggle{}
	}
	t.struggles[change.Key] = &struggle{goal: change.After}
	return t.struggles[change.Key]
}

// postpone takes out of a plan the changes whose next attempt is not yet due. A new goal is tried at once.
func (t *tracker) postpone(plan *reconcile.Plan) *reconcile.Plan {
	if len(t.struggles) == 0 {
		return plan
	}
	now := time.Now()
	return plan.Postpone(func(change *reconcile.Change) *record.Problem {
		s := t.struggles[change.Key]
		if s == nil || !s.goal.Same(change.After) || !now.Before(s.next) {
			return nil
		}
		return new(change.Errorf(s.code, "%s", s.message))
	})
}

// forget drops the struggles that the plan no longer has a change for, once they have been quiet.
func (t *tracker) forget(plan *reconcile.Plan, quiet time.Duration) {
	if len(t.struggles) == 0 {
		return
	}
	planned := make(map[record.Key]bool, len(plan.Changes))
	for i := range plan.Changes {
		planned[plan.Changes[i].Key] = true
	}
	for key, s := range t.struggles {
		if !planned[key] && time.Since(s.last) > quiet {
			delete(t.struggles, key)
		}
	}
}
