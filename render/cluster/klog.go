package cluster

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"k8s.io/klog/v2"
)

// klogTarget receives client-go's log, which is one for the whole process. Nil discards it.
var klogTarget atomic.Pointer[slog.Logger]

// captureKlog keeps client-go off stderr. It runs once because klog's setter is not safe for concurrent use.
var captureKlog = sync.OnceFunc(func() { klog.SetSlogLogger(slog.New(klogHandler{})) })

// klogHandler passes records on to klogTarget at debug level.
type klogHandler struct {
	attrs []slog.Attr
}

// Enabled refuses verbosity above 4, where client-go starts to log requests and their bodies.
func (klogHandler) Enabled(ctx context.Context, level slog.Level) bool {
	log := klogTarget.Load()
	return log != nil && level >= slog.LevelDebug && log.Enabled(ctx, slog.LevelDebug)
}

func (h klogHandler) Handle(ctx context.Context, r slog.Record) error {
	log := klogTarget.Load()
	if log == nil || !log.Enabled(ctx, slog.LevelDebug) { // errors arrive without a call to Enabled
		return nil
	}
	r.Level = slog.LevelDebug
	return log.Handler().WithAttrs(h.attrs).Handle(ctx, r)
}

func (h klogHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return klogHandler{attrs: append(append([]slog.Attr(nil), h.attrs...), attrs...)}
}

func (h klogHandler) WithGroup(string) slog.Handler { return h }
