package review

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller/internal/faults"
	"github.com/zonegate/zonegate/reconcile/controller/internal/sources"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/zones/record"
)

const listTimeout = 2 * time.Minute

var listFault = faults.Part{Name: "pull requests", Code: record.CodeForgeUnavailable, Severity: record.Error}

// pullRef names the ref of a pull request's head, which is also the key of its review.
func (p *Previews) pullRef(number int) string { return gitsync.HeadRefOf(p.options.Forge, number) }

// keepPullsCurrent lists the open pull requests on Resume, and a few times more after a failure.
func (p *Previews) keepPullsCurrent(ctx context.Context) {
	const quickRetries, never = 6, 24 * time.Hour
	retry := delay.BackOff{First: 500 * time.Millisecond, Max: p.options.GitInterval}
	failures, pause := 0, never
	for p.wakeList.Wait(ctx, pause) {
		err := p.list(ctx)
		p.wake.Send()
		pause = never
		if err == nil {
			failures = 0
		} else if failures < quickRetries {
			failures++
			pause = retry.After(failures)
		}
	}
}

// list brings the reviews in line with the forge, and moves the base to the newest revision.
func (p *Previews) list(ctx context.Context) error {
	p.mu.Lock()
	revision := p.newest
	p.mu.Unlock()
	if p.options.Forge == nil || revision.Stale {
		return nil
	}
	listing, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	subjects, err := p.openSubjects(listing)
	var updates map[int]time.Time
	if err == nil {
		updates, err = p.pullUpdates(listing)
	}
	if err == nil {
		err = p.noteDisplacedStatuses(listing)
	}
	p.options.Faults.Report(ctx, listFault, err)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.base = p.base.moveTo(revision)
	if subjects != nil {
		p.setSubjects(subjects)
	}
	for number, at := range updates {
		if r := p.reviews[p.pullRef(number)]; r != nil {
			r.updatedAt = at
		}
	}
	return err
}

// openSubjects returns, by ref, the open pull requests and the merge queue. If only the queue cannot be listed,
// it returns the pull requests beside the error.
func (p *Previews) openSubjects(ctx context.Context) (map[string]subject, error) {
	pulls, err := p.options.Forge.OpenPulls(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot list the pull requests: %w", err)
	}
	subjects := map[string]subject{}
	for _, pull := range pulls {
		ref := gitsync.Ref{Name: p.pullRef(pull.Number), Commit: pull.Head}
		subjects[ref.Name] = subject{Ref: ref, number: pull.Number, fork: pull.Fork}
	}
	queued, err := p.options.Forge.Queued(ctx)
	if err != nil {
		return subjects, fmt.Errorf("cannot list the merge queue: %w", err)
	}
	for _, ref := range queued {
		subjects[ref.Name] = subject{Ref: ref}
	}
	return subjects, nil
}

// setSubjects starts and ends reviews. The caller holds the lock, as for drop.
func (p *Previews) setSubjects(subjects map[string]subject) {
	for name, r := range p.reviews {
		_, open := subjects[name]
		r.closed = !open
		if r.closed && r.running() {
			r.stop()
		} else if r.closed {
			p.drop(r)
		}
	}
	for name, s := range subjects {
		if p.reviews[name] == nil {
			p.reviews[name] = &review{}
		}
		if r := p.reviews[name]; r.subject != s {
			r.stop()
			r.subject, r.failures, r.retryAt = s, 0, time.Time{}
			if p.listed {
				r.seenAt = time.Now()
			}
		}
	}
	p.listed = true
	maps.DeleteFunc(p.merged, func(number int, _ bool) bool { return p.reviews[p.pullRef(number)] == nil })
}

func (p *Previews) drop(r *review) {
	delete(p.reviews, r.subject.Name)
	p.options.Sources.Forget(sources.Reader(r.subject.Name))
	p.options.Faults.Set(pullFault(r.subject.Name), nil)
}
