package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
)

// pull is a pull request. One with no edit and no change of CODEOWNERS is a bot's, on another folder.
type pull struct {
	gitsync.Pull
	edit          edit
	changesOwners bool
	paths         []string
	subjects      []string
	// edited holds the estate that its edit makes of each that it was tried on.
	edited  map[*estate]*estate
	comment string
	// pathsRefused is true if the forge has failed to list its paths.
	pathsRefused bool

	// base is the tip that it was merged onto, and end is the commit in which the merge ended. They are nil while it is
	// open, and merge is nil also if no zone file changed.
	base, end *commit
	merge     *merge
	// linkedAt is when the forge begins to link end to it, and listedAt when it is in the list of merges.
	mergedAt, linkedAt, listedAt time.Time
}

func (p *pull) onto(tip *commit) (e *estate, owners int) {
	owners = tip.owners
	if p.changesOwners {
		owners = p.Number
	}
	if p.edit == nil {
		return tip.estate, owners
	}
	if p.edited[tip.estate] == nil {
		p.edited[tip.estate] = tip.estate.with(p.edit)
	}
	return p.edited[tip.estate], owners
}

// propose opens a pull request on the tip.
func (w *world) propose(change edit, changesOwners bool) *pull {
	p := &pull{edit: change, changesOwners: changesOwners, edited: map[*estate]*estate{}}
	p.Number = len(w.pulls) + 1
	e, owners := p.onto(w.tip)
	head := w.newCommit(w.tip, e, owners, p)
	p.Head, p.subjects = head.Hash, []string{head.Subject}
	p.paths = append(e.changedFiles(w.tip.estate), "apps/image.yaml")
	if changesOwners {
		p.paths = append(p.paths, "CODEOWNERS")
	}
	w.pulls = append(w.pulls, p)
	return p
}

type mergeStyle string

const (
	squash      mergeStyle = "squash"
	mergeCommit mergeStyle = "merge commit"
	// rebase ends in a commit outside the zones directory, and rebaseDraft begins with a draft that must never be published.
	rebase      mergeStyle = "rebase"
	rebaseDraft mergeStyle = "rebase with a draft"
)

// accept merges an open pull request.
func (w *world) accept(p *pull, style mergeStyle) {
	before := w.tip
	e, owners := p.onto(before)
	changesZones := !e.sameFiles(before.estate)
	p.subjects = nil
	add := func(e *estate) {
		w.tip = w.newCommit(w.tip, e, owners, p)
		p.subjects = append(p.subjects, w.tip.Subject)
	}
	if style == rebaseDraft && changesZones {
		add(e.with(w.changeValues()))
	}
	add(e)
	if style == mergeCommit {
		w.tip.Parents = append(w.tip.Parents, p.Head)
	}
	if style == rebase && changesZones {
		add(e)
		w.count("rebase that ends outside")
	}

	now := time.Now()
	p.base, p.end = before, w.tip
	p.mergedAt, p.linkedAt, p.listedAt = now, now.Add(w.linkLag), now.Add(w.listLag)
	if changesZones {
		p.paths = append(e.changedFiles(before.estate), "apps/image.yaml")
		p.merge = &merge{estate: e, index: len(w.merges), pull: p, at: now}
		w.merges = append(w.merges, p.merge)
		w.record("merge", "number %d is #%d, by %s, as %s", p.merge.index, p.Number, style, w.tip.Hash.Short())
		w.noteFiles(before.estate, e)
	} else {
		w.record("merge of other files", "#%d as %s", p.Number, w.tip.Hash.Short())
	}
	if w.listLag > promptList {
		w.listWasLate = true
	}
}

// promptList is the longest that a forge which keeps the contract of RecentMerges takes to list a merge.
const promptList = 3 * time.Second

func (w *world) openPulls() []*pull {
	return slices.DeleteFunc(slices.Clone(w.pulls), func(p *pull) bool { return p.end != nil })
}

// forge is the world's pull requests, as the controller sees them.
type forge struct{ world *world }

var (
	_ gitsync.MergeLister   = forge{}
	_ gitsync.PullInspector = forge{}
)

func (f forge) OpenPulls(ctx context.Context) ([]gitsync.Pull, error) {
	return call(ctx, f.world, forgeAPI, "open", func() (pulls []gitsync.Pull, _ error) {
		for _, p := range f.world.openPulls() {
			pulls = append(pulls, p.Pull)
		}
		return pulls, nil
	})
}

func (f forge) MergedPull(ctx context.Context, hash gitsync.Hash) (*gitsync.Pull, error) {
	return call(ctx, f.world, forgeAPI, "link "+hash.Short(), func() (*gitsync.Pull, error) {
		c := f.world.commits[hash]
		f.world.judgeLookUp(c)
		if c.pull == nil || c.pull.end != c || time.Now().Before(c.pull.linkedAt) {
			return nil, nil
		}
		return new(c.pull.Pull), nil
	})
}

func (f forge) RecentMerges(ctx context.Context, since time.Time) ([]gitsync.Merged, error) {
	return call(ctx, f.world, forgeAPI, "merges", func() (merges []gitsync.Merged, _ error) {
		for _, p := range f.world.pulls {
			if p.end != nil && !p.mergedAt.Before(since) && !time.Now().Before(p.listedAt) {
				merges = append(merges, gitsync.Merged{Pull: p.Pull, Commit: p.end.Hash})
			}
		}
		return merges, nil
	})
}

// onPull makes a call about one pull request.
func onPull[T any](ctx context.Context, w *world, what string, number int, do func(*pull) T) (T, error) {
	return call(ctx, w, forgeAPI, fmt.Sprint(what, number), func() (T, error) { return do(w.pulls[number-1]), nil })
}

func (f forge) ChangedPaths(ctx context.Context, of gitsync.Pull) ([]string, bool, error) {
	paths, err := onPull(ctx, f.world, "paths", of.Number, func(p *pull) []string { return p.paths })
	if err != nil {
		f.world.mu.Lock()
		defer f.world.mu.Unlock()
		f.world.pulls[of.Number-1].pathsRefused = true
	}
	return paths, err == nil, err
}

func (f forge) CommitSubjects(ctx context.Context, of gitsync.Pull) ([]string, bool, error) {
	subjects, err := onPull(ctx, f.world, "subjects", of.Number, func(p *pull) []string { return p.subjects })
	return subjects, err == nil, err
}

func (f forge) Queued(context.Context) ([]gitsync.Ref, error) { return nil, nil }

func (f forge) Comment(ctx context.Context, number int) (string, error) {
	return onPull(ctx, f.world, "comment", number, func(p *pull) string { return p.comment })
}

func (w *world) countWrite(p *pull) {
	w.forgeWrites++
	if p != nil && p.end == nil {
		w.planWrites++
	}
}

func (f forge) SetComment(ctx context.Context, number int, text string) error {
	_, err := onPull(ctx, f.world, "set comment", number, func(p *pull) struct{} {
		if p.comment != text {
			f.world.countWrite(p)
			f.world.judgeComment(p, text)
			p.comment = text
		}
		return struct{}{}
	})
	return err
}

func (f forge) SetStatus(ctx context.Context, hash gitsync.Hash, status gitsync.Status) error {
	w := f.world
	_, err := call(ctx, w, forgeAPI, "status "+hash.Short(), func() (struct{}, error) {
		if w.verdicts[hash] != status {
			w.countWrite(w.commits[hash].pull)
			w.judgeVerdict(w.commits[hash], status)
			w.verdicts[hash] = status
		}
		return struct{}{}, nil
	})
	return err
}
