package branch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller/internal/state"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	// answerTimeout ends the questions to the forge, and a fetch from a repository that does not watch for stalls itself.
	answerTimeout = 2 * time.Minute
	// maxLater bounds the commits after the one in force that are parsed.
	maxLater = 32
	// maxUnsettled is how long plans wait for the forge to say whether a commit was a merge.
	maxUnsettled = 30 * time.Second
)

// Poll reads Git and the forge, and returns the revision that follows the accepted one. If they fail, the
// commit in force stays, and the fault is reported. It changes nothing that is saved: Accept does.
func (f *Follower) Poll(ctx context.Context) Revision {
	last := f.accepted()
	next := last
	next.Moved, next.Previous, next.BeforeMerge, next.Merged = false, None, None, nil

	err := f.read(ctx, &next)
	f.options.Faults.Report(ctx, gitFault, err)
	next.Stale = err != nil
	if next.InForce == None {
		// The branch offers no commit to use, so the one from before the restart goes on.
		if saved := f.loadSaved(); saved.usable() {
			f.putInForce(ctx, &next, saved, nil)
		}
	}

	next.Changed = next.InForce != None && (next.Moved || !slices.Equal(next.Later, last.Later) || next.Unverified() != last.Unverified())
	if next.Changed {
		next.Needs = next.findNeeds(last)
	}
	f.loader.keepOnly(next)
	f.restored = nil
	return next
}

// read brings the revision up to date with the branch. If only the forge fails, it still notes the tip and the later commits.
func (f *Follower) read(ctx context.Context, r *Revision) error {
	hash, err := f.fetch(ctx)
	if err != nil {
		return fmt.Errorf("cannot fetch the repository: %w", err)
	}
	tip, err := f.loader.load(hash)
	if err != nil {
		return err
	}
	v, judgeErr := f.judge(ctx, tip)
	if judgeErr != nil {
		judgeErr = fmt.Errorf("cannot tell which commit is in force: %w", judgeErr)
	}
	var later []*Files
	for _, commit := range v.later[:min(len(v.later), maxLater)] {
		files, err := f.loader.load(commit)
		if err != nil {
			return errors.Join(judgeErr, err)
		}
		later = append(later, files)
	}
	if judgeErr == nil || v.files != nil {
		if err := f.follow(ctx, r, v, tip); err != nil {
			return err
		}
	}
	f.noteTip(r, v, tip, later)
	return judgeErr
}

func (f *Follower) fetch(ctx context.Context) (gitsync.Hash, error) {
	if _, watches := f.options.Repo.(gitsync.StallWatcher); !watches {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, answerTimeout)
		defer cancel()
	}
	start := time.Now()
	tip, err := f.options.Repo.Fetch(ctx)
	f.options.Metrics.GitCall("fetch", time.Since(start), err)
	return tip, err
}

// judge says which of the commits up to the tip have been through a pull request.
func (f *Follower) judge(ctx context.Context, tip *Files) (verdict, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if f.options.RequireReview {
		return f.judgeReviewed(ctx, tip.Commit)
	}
	last, _ := f.lastInForce()
	var v verdict
	var err error
	switch {
	case f.options.Forge == nil && f.options.RequireMergedPR:
		err = errors.New("a merged pull request is required, and there is no forge")
	case f.options.Forge == nil:
	case f.gate != nil:
		v, err = f.gate.judge(ctx, tip.Commit, last, f.loader.isUsable)
	default:
		v, err = f.askRepository(ctx, tip.Commit, last.commit)
	}
	if f.options.RequireMergedPR {
		return v, err
	}
	// The tip is in force. The forge was asked only so that merged pull requests hear their result.
	return verdict{commit: tip.Commit, merged: slices.Concat(v.refused, v.merged)}, nil
}

// askRepository stands in for the gate where the repository is no gitsync.History.
func (f *Follower) askRepository(ctx context.Context, tip, last gitsync.Hash) (verdict, error) {
	standing, err := f.options.Repo.InForce(ctx, tip, last, f.options.Forge.MergedPull)
	v := verdict{commit: standing.Commit, unreviewed: standing.Unreviewed}
	for _, pull := range standing.Merged {
		v.merged = append(v.merged, gitsync.Merged{Pull: pull})
	}
	if len(v.merged) > 0 {
		v.merged[0].Commit = standing.Commit
	}
	return v, err
}

// follow puts the verdict's commit in force, and notes the merges that are refused.
func (f *Follower) follow(ctx context.Context, r *Revision, v verdict, tip *Files) error {
	last, _ := f.lastInForce()
	next, err := f.filesToFollow(v, last.commit)
	if err != nil {
		return err
	}
	if next != nil {
		switch {
		case !next.usable():
			r.Refused = refusalOf(next, v.merged)
			return nil
		case f.options.RequireMergedPR && len(v.unreviewed) > 0 && v.commit != last.commit && f.wasRewritten(last.commit, tip):
			// The last commit stays in force: the newest merge that the forge still links is an older one.
		default:
			f.putInForce(ctx, r, next, v.merged)
		}
	}
	r.Refused = nil
	if len(v.refused) > 0 {
		refused, err := f.loader.load(v.refused[0].Commit)
		if err != nil {
			return err
		}
		r.Refused = refusalOf(cmp.Or(v.refusedFiles, refused), v.refused)
	}
	return nil
}

// filesToFollow returns the files that a verdict puts in force, or nil if those in force stay.
func (f *Follower) filesToFollow(v verdict, last gitsync.Hash) (*Files, error) {
	switch {
	case v.files != nil && v.files == f.loadSaved():
		return nil, nil
	case v.files != nil:
		return v.files, nil
	case v.commit == "":
		return nil, nil
	case v.commit != last:
		return f.loader.load(v.commit)
	case !f.options.RequireReview && f.loadSaved().Withholds():
		// Reviews are no longer required. If the clone has lost the commit, the files stay until the next merge.
		whole, _ := f.loader.load(v.commit)
		return whole, nil
	}
	return nil, nil
}

// wasRewritten reports whether the branch has lost the last commit in force, and still has the same zone files.
func (f *Follower) wasRewritten(last gitsync.Hash, tip *Files) bool {
	files := f.loadSaved()
	if files == None || !files.sameZoneFiles(tip) || f.gate == nil {
		return false
	}
	kept, err := f.gate.history.IsAncestor(last, tip.Commit)
	return err == nil && !kept
}

func refusalOf(files *Files, merged []gitsync.Merged) *Refusal {
	refusal := record.Errorf(record.CodeInvalid, record.Position{}, "commit %s is not applied, because its policy cannot be used", files.Commit.Short())
	return &Refusal{Commit: files.Commit, Merged: merged, Problems: append(files.Estate.Problems(), refusal)}
}

func (f *Follower) putInForce(ctx context.Context, r *Revision, next *Files, merged []gitsync.Merged) {
	r.Moved, r.InForce, r.Merged = true, next, merged
	r.Previous = f.loadSaved()
	r.BeforeMerge = r.Previous
	if r.Previous == None || r.Previous == next {
		r.BeforeMerge = f.loadBefore(ctx, next.Commit, merged)
	}
	if r.Previous == None {
		r.Previous = r.BeforeMerge
	}
	last, lastPull := f.lastInForce()
	switch {
	case len(merged) > 0:
		r.Pull = merged[0].Number
	case next.Commit == last.commit:
		r.Pull = lastPull
	default:
		r.Pull = 0
	}
}

// noteTip records what the branch has after the commit in force.
func (f *Follower) noteTip(r *Revision, v verdict, tip *Files, later []*Files) {
	inForce := r.InForce
	if inForce == None {
		inForce = f.loadSaved()
	}
	r.Tip, r.Later, r.Unreviewed, r.directPushes = tip, later, v.unreviewed, v.unreviewed[v.unsettled:]
	// A withheld part was never applied, so it is no later version, and must not keep the approved one from being restored.
	merged := inForce
	if inForce.Withholds() {
		whole, _ := f.loader.load(inForce.Commit) // a force-push may have dropped it
		merged = cmp.Or(whole, inForce)
	}
	switch {
	case !merged.sameZoneFiles(tip):
		if len(later) == 0 || !later[0].sameZoneFiles(tip) {
			r.Later = append([]*Files{tip}, later...)
		}
	case sameFile(inForce.CodeOwners, tip.CodeOwners):
		// Whatever came since has been undone, or the history was rewritten.
		r.Later, r.Unreviewed, r.directPushes = nil, nil, nil
	default:
		r.Later = nil
	}
	if doubted := f.loader.mayBeLive(inForce); len(doubted) > 0 {
		if len(r.Later) == 0 {
			r.Later = []*Files{tip}
		}
		r.Later = slices.Concat(r.Later, doubted)
	}

	unsettled := len(r.Unreviewed) > len(r.directPushes)
	if !unsettled {
		f.unsettledSince = time.Time{}
	} else if f.unsettledSince.IsZero() {
		f.unsettledSince = time.Now()
	}
	r.Unsettled = unsettled && time.Since(f.unsettledSince) < maxUnsettled
}

// loadSaved returns the files of the commit that was last in force, from the clone or else from the saved state. It
// returns None if neither has them.
func (f *Follower) loadSaved() *Files {
	f.mu.Lock()
	inForce, commit, packed := f.revision.InForce, f.saved.commit, f.packed
	withheld := f.withheld
	f.mu.Unlock()
	if inForce != None || commit == "" {
		return inForce
	}
	if f.restored == nil || f.restored.Commit != commit {
		f.restored = f.restore(commit, withheld, packed)
	}
	return f.restored
}

func (f *Follower) restore(commit gitsync.Hash, withheld []state.Withheld, packed *state.PackedFiles) *Files {
	if files, err := f.loader.loadWithheld(commit, withheld); err == nil {
		return files
	}
	if packed == nil {
		return None
	}
	snapshot, err := packed.Unpack(commit)
	if err != nil {
		f.options.Log.Warn("the files in the state are damaged", "error", err)
		return None
	}
	if len(withheld) == 0 {
		return f.loader.add(snapshot)
	}
	files := Parse(f.options.Dir, snapshot, f.loader.like)
	files.withheld = withheld
	return files
}

// LoadPair returns the files of two commits, with None for one that the clone lacks. A zone that is the same in both is
// the same pointer. It is for the goroutine that polls.
func (f *Follower) LoadPair(older, newer gitsync.Hash) (before, after *Files) {
	after, err := f.loader.load(newer)
	if err != nil {
		return None, None
	}
	snapshot, err := f.options.Repo.Snapshot(older)
	if err != nil {
		return None, after
	}
	return Parse(f.options.Dir, snapshot, after), after
}

// loadBefore returns the zone files as they were before the merge that last changed them, or None if that cannot be told.
func (f *Follower) loadBefore(ctx context.Context, commit gitsync.Hash, merged []gitsync.Merged) *Files {
	if f.gate == nil {
		return None
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	files, _ := f.LoadPair(f.gate.before(ctx, commit, merged), commit)
	if !files.usable() {
		return None
	}
	return files
}
