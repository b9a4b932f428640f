package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	gitTimeout = 2 * time.Minute
	// quickPolls is how often Git is read again soon, after a fault or an answer that may be early.
	quickPolls = 6
)

func (c *Controller) gitLoop(ctx context.Context) {
	var lastTip gitsync.Hash
	for unsettled := 0; ; {
		tip, settled := c.pollGit(ctx)
		if settled || tip != lastTip {
			unsettled, lastTip = 0, tip
		}
		pause := c.options.GitInterval
		if !settled && unsettled < quickPolls {
			unsettled++
			pause = backOff(500*time.Millisecond, unsettled, pause)
		}
		if !c.wakeGit.wait(ctx, pause) {
			return
		}
	}
}

// pollGit reads the branch and the open pull requests. It reports whether there is no reason to look
// again soon: just after a merge, the forge may not yet link the commit to its pull request.
func (c *Controller) pollGit(ctx context.Context) (tip gitsync.Hash, settled bool) {
	c.loadState(ctx)
	polling, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	tip, inForce, err := c.followBranch(polling)
	if c.setFault(ctx, partBranch, err); err != nil {
		c.resume(ctx)
	} else if c.options.Forge != nil {
		err = c.listPulls(polling)
		c.setFault(ctx, partPulls, err)
	}
	c.mu.Lock()
	c.polled, c.moving = true, false
	lagging := c.awaitsRef()
	c.mu.Unlock()
	c.wakeStatus.send()
	c.wakeReviews.send()
	return tip, err == nil && inForce && !lagging
}

// followBranch fetches the branch and puts its newest reviewed commit in force.
func (c *Controller) followBranch(ctx context.Context) (tip gitsync.Hash, inForce bool, err error) {
	start := time.Now()
	tip, err = c.options.Repo.Fetch(ctx)
	if c.options.Metrics.GitCall("fetch", time.Since(start), err); err != nil {
		return "", false, fmt.Errorf("cannot fetch the repository: %w", err)
	}
	standing, err := c.standing(ctx, tip)
	if err != nil {
		return tip, false, fmt.Errorf("cannot tell which commit is in force: %w", err)
	}
	newest, err := c.load(tip)
	if err != nil {
		return tip, false, err
	}
	next := newest
	if standing.Commit != tip {
		next = nil
		if standing.Commit != "" {
			if next, err = c.load(standing.Commit); err != nil {
				return tip, false, err
			}
		}
	}

	var unusable []record.Problem
	if next != nil && next.estate.Policy == nil {
		unusable = append(next.estate.Problems(), record.Errorf(record.CodeInvalid, record.Position{},
			"commit %s is not applied, because its policy cannot be used", next.commit.Short()))
		next = nil
	}
	if next == nil {
		c.resume(ctx)
	} else {
		c.enforce(ctx, next, standing.Merged)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// Until the pull requests are listed again, the one that this tip merged may still seem open.
	if c.tip != newest {
		c.moving, c.move = true, newTipMove(c.tip.orEmpty(), newest)
	}
	c.tip, c.unreviewed = newest, standing.Unreviewed
	if c.setProblems(partPolicy, unusable); unusable != nil {
		c.refuseLanding(standing, unusable)
	}
	c.setProblems(partPushes, directPushes(standing.Unreviewed))
	return tip, standing.Commit == tip, nil
}

func (c *Controller) standing(ctx context.Context, tip gitsync.Hash) (gitsync.Standing, error) {
	c.mu.Lock()
	last := c.memory.commit
	c.mu.Unlock()
	switch {
	case c.options.Forge == nil && c.options.RequireMergedPR:
		return gitsync.Standing{}, errors.New("a merged pull request is required, and there is no forge")
	case c.options.Forge == nil:
		return gitsync.Standing{Commit: tip}, nil
	}
	standing, err := c.options.Repo.InForce(ctx, tip, last, c.options.Forge.MergedPull)
	if !c.options.RequireMergedPR {
		// The forge is then asked only so that merged pull requests hear their result.
		return gitsync.Standing{Commit: tip, Merged: standing.Merged}, nil
	}
	return standing, err
}

func directPushes(commits []gitsync.Commit) []record.Problem {
	if len(commits) == 0 {
		return nil
	}
	what := "commit " + commits[0].Hash.Short() + " is"
	if len(commits) > 1 {
		what = fmt.Sprintf("%d commits, up to %s, are", len(commits), commits[0].Hash.Short())
	}
	return []record.Problem{record.Warnf(record.CodeDirectPush, record.Position{},
		"%s not applied: no merged pull request produced it; it comes along with the next one that is merged", what)}
}

// load reads a commit, reusing what it shares with those already loaded.
func (c *Controller) load(commit gitsync.Hash) (*version, error) {
	c.mu.Lock()
	loaded := slices.DeleteFunc([]*version{c.tip, c.force}, func(v *version) bool { return v == nil })
	c.mu.Unlock()
	var previous *zones.Estate
	for _, v := range slices.Backward(loaded) {
		if previous = v.estate; v.commit == commit {
			return v, nil
		}
	}
	snapshot, err := c.options.Repo.Snapshot(commit)
	if err != nil {
		return nil, fmt.Errorf("cannot read commit %s: %w", commit.Short(), err)
	}
	return c.parse(snapshot, previous), nil
}

func (c *Controller) parse(snapshot gitsync.Snapshot, previous *zones.Estate) *version {
	files := make([]zones.File, len(snapshot.Files))
	for i, file := range snapshot.Files {
		files[i] = zones.File(file)
	}
	return &version{snapshot.Commit, zones.Load(c.options.Dir, files, previous), snapshot.CodeOwners}
}

// remembered loads, from the clone cache, the commit that was in force before a restart. It returns
// nil if there is none, or if one is in force already.
func (c *Controller) remembered(like *zones.Estate) *version {
	c.mu.Lock()
	commit, started := c.memory.commit, c.force != nil
	c.mu.Unlock()
	if started || commit == "" {
		return nil
	}
	snapshot, err := c.options.Repo.Snapshot(commit)
	if err != nil {
		return nil
	}
	return c.parse(snapshot, like)
}

// resume goes on with the remembered commit when the branch offers none to use.
func (c *Controller) resume(ctx context.Context) {
	if old := c.remembered(nil); old != nil && old.estate.Policy != nil {
		c.enforce(ctx, old, nil)
	}
}

// enforce puts a commit in force, and marks the targets that it changes.
func (c *Controller) enforce(ctx context.Context, next *version, merged []gitsync.Pull) {
	c.mu.Lock()
	previous := c.force
	c.mu.Unlock()
	if previous != nil && previous.commit == next.commit {
		return
	}
	if previous == nil {
		previous = c.remembered(next.estate)
	}
	needs := c.needsOf(next.estate)

	c.mu.Lock()
	if c.memory.commit != next.commit {
		c.memory.pull = 0
	}
	if len(merged) > 0 {
		c.memory.pull = merged[0].Number
	}
	c.memory.commit, c.moving = next.commit, true
	for _, pull := range merged {
		c.memory.unreported = append(c.memory.unreported, pull.Number)
		c.merged[pull.Number] = true
	}
	c.needs = needs.all
	c.mu.Unlock()
	// Saved first, so that a restart while the Git host is down cannot go back to an older commit.
	c.saveState(ctx)
	c.prepareSources(ctx)

	c.mu.Lock()
	defer c.mu.Unlock()
	first := c.force == nil
	c.force, c.pull = next, c.memory.pull
	c.setProblems(partProviders, next.estate.Policy.CheckProviders(c.providerNames()))
	c.openLanding(c.retarget(previous, needs.byZone), first)
	c.useApprovals()
	c.options.Log.Info("commit in force", "commit", next.commit.Short(), "zones", len(next.estate.Zones))
	c.wakeTargets.send()
	c.wakeLandings.send()
}
