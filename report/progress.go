package report

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report/internal/spell"
)

const (
	quietStart       = 2 * time.Second
	terminalInterval = 100 * time.Millisecond
	logInterval      = 10 * time.Second
	eraseLine        = "\r\x1b[K"
)

// Progress shows how far a long apply has come, and nothing for a short one. It is safe for
// concurrent use. Write errors are ignored: they must not stop an apply.
type Progress struct {
	w        io.Writer
	terminal bool

	mu           sync.Mutex
	targets      map[reconcile.Target]tally
	sum          tally
	next         time.Time
	shown, ended bool
}

type tally struct{ done, total int }

// NewProgress starts the clock. A terminal gets one line that is rewritten, anything else a line now and then.
func NewProgress(w io.Writer, terminal bool) *Progress {
	return &Progress{w: w, terminal: terminal, targets: map[reconcile.Target]tally{}, next: time.Now().Add(quietStart)}
}

// Update records that done of a target's total changes have been tried.
func (p *Progress) Update(target reconcile.Target, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := p.targets[target]
	p.targets[target] = tally{done, total}
	p.sum = tally{p.sum.done + done - last.done, p.sum.total + total - last.total}
	now := time.Now()
	if p.ended || now.Before(p.next) {
		return
	}
	line := fmt.Sprintf("Applying: %s of %s (%s)", spell.Number(p.sum.done), spell.Number(p.sum.total), plain(target.String()))
	if p.terminal {
		// A line that wraps cannot be rewritten.
		_, _ = io.WriteString(p.w, eraseLine+clip(line, 79))
		p.next = now.Add(terminalInterval)
	} else {
		_, _ = io.WriteString(p.w, line+"\n")
		p.next = now.Add(logInterval)
	}
	p.shown = true
}

// Done erases the line from a terminal. Later updates are ignored.
func (p *Progress) Done() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.terminal && p.shown && !p.ended {
		_, _ = io.WriteString(p.w, eraseLine)
	}
	p.ended = true
}
