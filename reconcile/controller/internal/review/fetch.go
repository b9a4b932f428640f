package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	// fetchTimeout ends a fetch from a repository that does not watch for stalls itself.
	fetchTimeout = 2 * time.Minute
	// unrelatedLife is how long the forge's word that a pull request touches no zone file is believed. A rewrite of the
	// branch can change what a pull request consists of.
	unrelatedLife = time.Hour
	// quietFailures is how often a fetch may fail before the pull request is told.
	quietFailures = 3
)

// errUnrelated ends the work on a pull request that touches neither the zone files nor CODEOWNERS.
var errUnrelated = errors.New("it does not concern DNS")

// fetchError is a failed download, which may well work the next time.
type fetchError struct{ error }

func (e fetchError) Unwrap() error { return e.error }

// trialMerge takes a turn, and merges the head onto the tip in memory. If the clone lacks the head, it is fetched, unless the
// forge says that there is no need.
func (j *job) trialMerge(ctx context.Context) (gitsync.Merge, error) {
	merge, err := j.mergeInTurn(ctx)
	if !errors.Is(err, gitsync.ErrNotFetched) {
		return merge, err
	}
	j.letGo()
	if j.isUnrelated(ctx) {
		return merge, errUnrelated
	}
	if err := j.fetch(ctx); err != nil {
		return merge, fetchError{fmt.Errorf("cannot fetch it: %w", err)}
	}
	return j.mergeInTurn(ctx)
}

func (j *job) mergeInTurn(ctx context.Context) (gitsync.Merge, error) {
	if err := j.takeTurn(ctx); err != nil {
		return gitsync.Merge{}, err
	}
	j.base = j.previews.newestBase(j)
	j.inputs.tip = j.base.Tip.Commit
	return j.previews.options.Repo.Merge(j.base.Tip.Commit, j.subject.Commit)
}

// isUnrelated is false if the forge cannot say.
func (j *job) isUnrelated(ctx context.Context) bool {
	inspector, ok := j.previews.options.Forge.(gitsync.PullInspector)
	if !ok || j.subject.number == 0 {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	paths, known, err := inspector.ChangedPaths(ctx, gitsync.Pull{Number: j.subject.number, Head: j.subject.Commit, Fork: j.subject.fork})
	matters := func(path string) bool {
		return gitsync.MayChangeZones(j.previews.options.Dir, path) || gitsync.IsCodeOwners(path)
	}
	return err == nil && known && !slices.ContainsFunc(paths, matters)
}

func (j *job) fetch(ctx context.Context) error {
	options := &j.previews.options
	if _, watches := options.Repo.(gitsync.StallWatcher); !watches {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
	}
	start := time.Now()
	err := options.Repo.FetchRefs(ctx, []gitsync.Ref{j.subject.Ref})
	options.Metrics.GitCall("fetch_pulls", time.Since(start), err)
	return err
}

// postWithoutPlan tells a pull request why it has no plan. It returns an error if that is worth trying again.
func (j *job) postWithoutPlan(ctx context.Context, cause error) error {
	j.letGo()
	refuse := func(code record.Code) error {
		j.concernsDNS = true
		j.preview.Problems = []record.Problem{record.Errorf(code, record.Position{}, "this pull request is not planned: %s", j.previews.options.Redact(cause.Error()))}
		return j.post(ctx)
	}
	_, fetchFailed := errors.AsType[fetchError](cause)
	switch {
	case errors.Is(cause, errUnrelated):
		j.inputs.final, j.inputs.expires = true, time.Now().Add(unrelatedLife)
		j.inputs.layout = j.base.layout
		j.preview = report.Review{Owner: j.preview.Owner, Head: j.preview.Head}
		return j.post(ctx)
	case errors.Is(cause, gitsync.ErrTooLarge):
		j.inputs.final = true
		return refuse(record.CodeTooLarge)
	case errors.Is(cause, gitsync.ErrUnmergeable):
		j.inputs.touchesZones, j.inputs.shared = true, j.base.sharedInputs()
		return refuse(record.CodeMergeConflict)
	case ctx.Err() != nil || j.review.posted.commit == j.subject.Commit:
		return cause // what is posted for this head stays
	case !fetchFailed && !errors.Is(cause, gitsync.ErrNotFetched):
		return errors.Join(cause, refuse(record.CodeInvalid))
	case j.failures >= quietFailures:
		return errors.Join(cause, j.postStatus(ctx, gitsync.Status{Verdict: gitsync.Pending, Description: "Not planned yet: its commit cannot be fetched"}))
	}
	return cause
}
