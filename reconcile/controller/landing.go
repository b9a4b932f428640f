package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// maxLandings bounds the merges that are followed at once; the oldest is given up.
const maxLandings = 50

// landing follows merged pull requests until their result can be told, and on while it is a failure.
type landing struct {
	// commit is empty if the merge could not be put in force.
	commit gitsync.Hash
	pulls  []int
	// with lists later pull requests that shared a pass with these.
	with []int
	// recovered is true if the merge may be from before a restart, and so may have been told already.
	recovered bool
	// resumed is true if an earlier process had begun to apply it.
	resumed bool
	// awaited holds the targets whose next pass counts, and parts what each has given so far.
	awaited map[*target]bool
	parts   map[*target]*landed
	// news counts the passes recorded, and toldNews those that the comments reflect.
	news, toldNews int
	told           bool
}

// landed is what a merge did at one target.
type landed struct {
	changes map[record.Key]*reconcile.Change
	// problems are the errors of the last pass, and failed is true if another pass may go better.
	problems []record.Problem
	failed   bool
}

// openLanding starts to follow the pull requests that were just merged.
func (c *Controller) openLanding(changed []*target, recovered bool) {
	c.landings = slices.DeleteFunc(c.landings, func(l *landing) bool { return l.commit == "" })
	pulls := slices.Compact(slices.Sorted(slices.Values(c.memory.unreported)))
	if c.memory.unreported = nil; len(pulls) == 0 || c.options.Forge == nil {
		return
	}
	l := &landing{
		commit: c.force.commit, pulls: pulls, recovered: recovered, resumed: recovered && c.memory.interrupted,
		awaited: map[*target]bool{}, parts: map[*target]*landed{},
	}
	if l.recovered {
		changed = slices.Collect(maps.Values(c.targets))
	}
	for _, t := range changed {
		l.awaited[t] = true
	}
	for _, earlier := range c.landings {
		if slices.ContainsFunc(changed, func(t *target) bool { return earlier.awaited[t] }) {
			earlier.with, l.with = append(earlier.with, pulls...), append(l.with, earlier.pulls...)
		}
	}
	c.addLanding(l)
}

// refuseLanding has the pull requests told, once, why their commit is not in force. The commit that
// mends it brings them along, and replaces this result.
func (c *Controller) refuseLanding(standing gitsync.Standing, problems []record.Problem) {
	if c.refused == standing.Commit {
		return
	}
	c.refused = standing.Commit
	// It counts as told, so that no pass is ever awaited for it.
	l := &landing{told: true, news: 1, parts: map[*target]*landed{nil: {problems: problems}}}
	for _, pull := range standing.Merged {
		l.pulls, c.merged[pull.Number] = append(l.pulls, pull.Number), true
	}
	c.addLanding(l)
	c.wakeLandings.send()
}

func (c *Controller) addLanding(l *landing) {
	c.landings = append(c.landings[max(0, len(c.landings)-maxLandings+1):], l)
}

// extendLandings makes the merges that have not been told wait for a target that an approval woke.
func (c *Controller) extendLandings(t *target) {
	for _, l := range c.landings {
		if !l.told {
			l.awaited[t] = true
		}
	}
}

// recordLanding gives a pass's outcome to the merges that wait for it, less what was so before.
func (c *Controller) recordLanding(t *target, out outcome, before *reconcile.Plan) {
	if out.zone != t.zone {
		return // it began before the merge
	}
	for _, l := range c.landings {
		part := l.parts[t]
		if retrying := part != nil && part.failed; !l.awaited[t] && !retrying {
			continue
		}
		if part == nil {
			part = &landed{changes: map[record.Key]*reconcile.Change{}}
		}
		old := map[string]bool{}
		for i := range before.Changes {
			old[before.Changes[i].Fingerprint()] = true
		}
		known := maps.Clone(part.changes)
		if !out.plan.Unread {
			maps.DeleteFunc(part.changes, func(_ record.Key, change *reconcile.Change) bool { return change.Outcome != reconcile.Applied })
		}
		for i := range out.plan.Changes {
			change := &out.plan.Changes[i]
			_, followed := known[change.Key]
			if followed || change.Approved || !change.Drift && (len(old) == 0 || !old[change.Fingerprint()]) {
				part.changes[change.Key] = change
			}
		}
		part.problems = slices.DeleteFunc(slices.Clone(out.plan.Problems), func(p record.Problem) bool {
			return p.Severity != record.Error || p.Name != "" && slices.Contains(before.Problems, p) && !slices.Contains(part.problems, p)
		})
		part.failed = out.failed
		l.parts[t] = part
		l.news++
		if !t.marked || !t.reread {
			delete(l.awaited, t)
		}
	}
}

func (c *Controller) landingLoop(ctx context.Context) {
	for failures := 0; c.wakeLandings.wait(ctx, c.options.GitInterval); {
		if c.reportLandings(ctx) {
			failures = 0
		} else {
			failures++
			sleep(ctx, backOff(time.Second, failures, c.options.GitInterval))
			c.wakeLandings.send()
		}
	}
}

// reportLandings tells each pull request its result, once it is known. It reports whether all went well.
func (c *Controller) reportLandings(ctx context.Context) bool {
	c.mu.Lock()
	landings := slices.Clone(c.landings)
	c.mu.Unlock()
	var failures []error
	for _, l := range landings {
		if err := c.tell(ctx, l); err != nil {
			failures = append(failures, err)
		}
	}
	c.setFault(ctx, partLandings, errors.Join(failures[:min(len(failures), 1)]...))
	return len(failures) == 0
}

func (c *Controller) tell(ctx context.Context, l *landing) error {
	c.mu.Lock()
	maps.DeleteFunc(l.awaited, func(t *target, _ bool) bool { return c.targets[t.Target] != t })
	if len(l.awaited) > 0 || l.told && l.toldNews == l.news || slices.ContainsFunc(l.pulls, c.beingReviewed) {
		c.mu.Unlock()
		return nil
	}
	result, final := l.result()
	news, others, first := l.news, slices.Concat(l.pulls, l.with), !l.told
	c.mu.Unlock()

	for _, team := range c.Status().Teams {
		if slices.ContainsFunc(result.Changes, func(change reconcile.Change) bool { return change.Hold != "" && change.Team == team.Name }) {
			result.Held = append(result.Held, team)
		}
	}
	for _, number := range l.pulls {
		result.With = slices.DeleteFunc(slices.Clone(others), func(n int) bool { return n == number })
		if err := c.tellPull(ctx, number, result, l.recovered && first); err != nil {
			return fmt.Errorf("cannot tell pull request %d its result: %w", number, err)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if l.told, l.toldNews = true, news; final && len(l.awaited) == 0 && news == l.news {
		c.landings = slices.DeleteFunc(c.landings, func(other *landing) bool { return other == l })
	}
	c.wakeStatus.send()
	return nil
}

func (c *Controller) tellPull(ctx context.Context, number int, result report.Landing, recovered bool) error {
	comment, err := c.options.Forge.Comment(ctx, number)
	switch {
	case err != nil:
		return err
	case comment == "" && (len(result.Changes) == 0 || len(result.With) > 0): // not known to concern DNS
		return nil
	case recovered && report.HasResult(comment):
		// An earlier process knew more of this merge, so its word stands, unless it is a failure that is over.
		if !report.HasFailed(comment) || report.HasFailed(report.WithResult("", result)) {
			return nil
		}
		result.Resumed = true
	}
	if text := report.WithResult(comment, result); text != comment {
		return c.options.Forge.SetComment(ctx, number, text)
	}
	return nil
}

// result joins the parts. It is final if no later pass can improve on it.
func (l *landing) result() (result report.Landing, final bool) {
	result, final = report.Landing{Commit: l.commit, Resumed: l.resumed}, true
	count := 0
	for _, part := range l.parts {
		count += len(part.changes)
	}
	result.Changes = make([]reconcile.Change, 0, count)
	for _, part := range l.parts {
		for _, change := range part.changes {
			result.Changes = append(result.Changes, *change)
		}
		result.Problems = append(result.Problems, part.problems...)
		final = final && !part.failed
	}
	reconcile.SortChanges(result.Changes)
	result.Problems = record.SortProblems(result.Problems)
	return result, final
}
