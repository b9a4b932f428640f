package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

// ErrStalled is wrapped by the error for a connection that made no progress for too long.
var ErrStalled = errors.New("no progress")

// watchdog ends a context when step has not been called for some time. It is safe for concurrent use.
type watchdog struct {
	ctx     context.Context
	timer   *time.Timer
	timeout time.Duration
}

// newWatchdog starts the clock. The cause of the watchdog's context is ErrStalled if the time ran out.
func newWatchdog(ctx context.Context, timeout time.Duration) (_ *watchdog, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(timeout, func() { cancel(ErrStalled) })
	return &watchdog{ctx: ctx, timer: timer, timeout: timeout}, func() {
		cancel(nil)
		timer.Stop()
	}
}

// step notes progress. It fails once the context has ended.
func (w *watchdog) step() error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	w.timer.Reset(w.timeout)
	return nil
}

// watchedReader counts every byte from the server as progress. That includes the messages and empty packets that Git
// sends while it prepares a pack.
type watchedReader struct {
	io.ReadCloser
	watch *watchdog
}

func (r watchedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if n > 0 {
		_ = r.watch.step() // If the context has ended, the connection is being closed.
	}
	return n, err
}

// watchedTransport is the default HTTP transport, with its answers counted as progress.
type watchedTransport struct{ watch *watchdog }

func (t watchedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	_ = t.watch.step() // If the context has ended, reading the body fails.
	response.Body = watchedReader{ReadCloser: response.Body, watch: t.watch}
	return response, nil
}
