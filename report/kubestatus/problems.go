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

// telling is what has been said of one problem.
type telling struct {
	// count is the number of times that it has appeared.
	count int32
	// ended is when it last went away; zero while it stands.
	ended time.Time
}

// problemWriter gives each problem an Event when it appears, for one term. It needs no queue: what is
// due is what the status holds and told lacks.
type problemWriter struct {
	recorder
	log      *slog.Logger
	status   func() report.Status
	objects  func() render.Cluster
	told     map[string]*telling
	refusals refusals
	// closed holds the namespaces that have refused an Event since the last recheck.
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
		if before := w.told[e.id]; before != nil {
			count += before.count
		}
		switch err := w.record(ctx, e, count); {
		case err == nil:
			w.told[e.id] = &telling{count: count}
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
		if told := w.told[e.id]; (told == nil || !told.ended.IsZero()) && !w.closed[e.about.Namespace] {
			due = append(due, e)
		}
	}
	maps.DeleteFunc(w.told, func(id string, told *telling) bool {
		if !standing[id] && told.ended.IsZero() {
			told.ended = time.Now()
		}
		return !told.ended.IsZero() && time.Since(told.ended) > eventLife
	})
	return due
}
