package syncer

import (
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	// freeAttempts is how often one set is refused or undone before its writes are spaced out.
	freeAttempts = 3
	// maxPostponement bounds that spacing, unless the resync interval is longer still.
	maxPostponement = time.Hour
)

// retries remembers, from pass to pass of one target, the sets that will not stay as they are written: the
// provider refuses or alters them, or another writer changes them back. The zero value is empty.
type retries map[reconcile.Subject]*retryState

// retryState counts the attempts to make one set into goal, which is nil for a deletion.
type retryState struct {
	goal     *record.Set
	attempts int
	// last is when it was last tried, and next is when it may be tried again.
	last, next time.Time
	// cause says what went wrong, and made is true if the last attempt took effect all the same.
	cause record.Problem
	made  bool
}

// note counts the changes that were refused, altered or undone. It returns a problem for each that
// was made again, and can be expected to be undone again.
func (r *retries) note(tried []reconcile.Change, failures []record.Problem, now time.Time, resync time.Duration) (problems []record.Problem) {
	refusals := map[record.Name]record.Problem{}
	for _, problem := range failures {
		if problem.Code != record.CodeProviderUnavailable && problem.Code != record.CodeProviderAuth {
			refusals[problem.Name] = problem
		}
	}
	spacing := delay.BackOff{First: 2 * resync, Max: max(maxPostponement, 2*resync)}
	for _, change := range tried {
		made := change.Outcome == reconcile.Applied
		cause, refused := refusals[change.Name]
		switch {
		case made && change.Drift:
			cause = change.Errorf(record.CodeNotConverging, "%s at %s does not converge: it is changed back each time that it is written; "+
				"look for another writer, such as a second installation with the same owner", change.Key, change.Provider)
		case made:
			delete(*r, change.Subject())
			continue
		case !refused:
			continue
		}
		retry := r.stateFor(&change)
		retry.attempts++
		retry.last, retry.cause, retry.made = now, cause, made
		if retry.attempts < freeAttempts {
			continue
		}
		retry.next = now.Add(spacing.After(retry.attempts - freeAttempts + 1))
		if made {
			problems = append(problems, cause)
		}
	}
	return problems
}

// find returns nil unless the same change has been tried before.
func (r *retries) find(change *reconcile.Change) *retryState {
	if retry := (*r)[change.Subject()]; retry != nil && retry.goal.Same(change.After) {
		return retry
	}
	return nil
}

func (r *retries) stateFor(change *reconcile.Change) *retryState {
	if retry := r.find(change); retry != nil {
		return retry
	}
	if *r == nil {
		*r = retries{}
	}
	retry := &retryState{goal: change.After}
	(*r)[change.Subject()] = retry
	return retry
}

// madeBefore reports whether the same change took effect earlier. After a postponement, the last listing no longer shows that.
func (r *retries) madeBefore(change *reconcile.Change) bool {
	retry := r.find(change)
	return retry != nil && retry.made
}

// postpone takes out of a plan the changes whose next attempt is not yet due. A new goal is tried at once.
func (r *retries) postpone(plan *reconcile.Plan, now time.Time) *reconcile.Plan {
	if len(*r) == 0 {
		return plan
	}
	return plan.Postpone(func(change *reconcile.Change) *record.Problem {
		retry := r.find(change)
		if retry == nil || !now.Before(retry.next) {
			return nil
		}
		return new(change.Errorf(retry.cause.Code, "%s", retry.cause.Message))
	})
}

// forget drops the sets that the plan has no change for, and that have not been tried for the time quiet.
func (r *retries) forget(plan *reconcile.Plan, now time.Time, quiet time.Duration) {
	if len(*r) == 0 {
		return
	}
	planned := make(map[record.Key]bool, len(plan.Changes))
	for i := range plan.Changes {
		planned[plan.Changes[i].Key] = true
	}
	for key, retry := range *r {
		if !planned[key.Key] && now.Sub(retry.last) > quiet {
			delete(*r, key)
		}
	}
}
