package kubestatus

import (
	"context"
	"log/slog"
	"maps"
	"time"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
)

// eventLife is how long an API server keeps an Event by default.
const eventLife = time.Hour

// history is what is remembered of a problem that has had an Event.
type history struct {
	// count is the number of times that it has appeared.
	count int32
	// ended is when it last went away; zero while it stands.
	ended time.Time
}

// problemWriter gives each problem an Event when it appears, for one term. It needs no queue: an Event is due for
// each problem that is in the status and not yet in reported.
type problemWriter struct {
	recorder
	log      *slog.Logger
	status   func() report.Status
	objects  func() render.Cluster
	reported map[string]*history
	refusals refusals
	// closed has the namespaces that have refused an Event since the last recheck.
	closed map[string]bool
}

func (w *problemWriter) pass(ctx context.Context, recheck bool) (progress, error) {
	if recheck {
		w.closed = map[string]bool{}
	}
	due := w.due()
	for _, e := range due[:min(len(due), 4*batch)] {
		if w.closed[e.about.Namespace] {
			continue
		}
		count := int32(1)
		if before := w.reported[e.id]; before != nil {
			count += before.count
		}
		switch err := w.record(ctx, e, count); {
		case err == nil:
			w.reported[e.id] = &history{count: count}
		case refused(err):
			w.closed[e.about.Namespace] = true
			w.refusals.note(w.log, e, err)
		default:
			return idle, err
		}
	}
	switch {
	case len(due) > 4*batch:
		return unfinished, nil
	case len(due) > 0:
		return wrote, nil
	}
	return idle, nil
}

// due returns the events of the problems that have appeared, and notes those that have gone.
func (w *problemWriter) due() (due []event) {
	problems, cluster := w.status().Problems, w.objects()
	standing := map[string]bool{}
	for _, problem := range problems {
		e, ok := problemEvent(problem, cluster)
		if !ok || standing[e.id] {
			continue
		}
		standing[e.id] = true
		if past := w.reported[e.id]; (past == nil || !past.ended.IsZero()) && !w.closed[e.about.Namespace] {
			due = append(due, e)
		}
	}
	maps.DeleteFunc(w.reported, func(id string, past *history) bool {
		if !standing[id] && past.ended.IsZero() {
			past.ended = time.Now()
		}
		return !past.ended.IsZero() && time.Since(past.ended) > eventLife
	})
	return due
}
