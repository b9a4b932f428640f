// Package faults keeps the current problems of the controller's own parts, as opposed to those of the
// files and the plans. Each part reports its own, and the status shows them all.
package faults

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"github.com/zonegate/zonegate/zones/record"
)

// Part is something that can be at fault, such as the branch or the saved state.
type Part struct {
	Name string
	// Code and Severity are given to an error that is reported about it.
	Code     record.Code
	Severity record.Severity
}

// Board is safe for concurrent use.
type Board struct {
	log      *slog.Logger
	redact   func(string) string
	onChange func()

	mu       sync.Mutex
	problems map[Part][]record.Problem
}

// New returns an empty board. redact removes credentials from the text of errors. onChange must not block.
func New(log *slog.Logger, redact func(string) string, onChange func()) *Board {
	return &Board{log: log, redact: redact, onChange: onChange, problems: map[Part][]record.Problem{}}
}

// Report records the part's error or, with nil, that it is well. An error that comes after ctx was
// cancelled is ignored, since stopping is no fault.
func (b *Board) Report(ctx context.Context, part Part, err error) {
	switch {
	case err == nil:
		b.Set(part, nil)
	case !errors.Is(ctx.Err(), context.Canceled):
		b.Set(part, []record.Problem{{Severity: part.Severity, Code: part.Code, Message: b.redact(err.Error())}})
	}
}

// Set replaces the part's problems.
func (b *Board) Set(part Part, problems []record.Problem) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if slices.Equal(b.problems[part], problems) {
		return
	}
	LogNew(b.log, b.problems[part], problems)
	b.problems[part] = problems
	if len(problems) == 0 {
		delete(b.problems, part)
	}
	b.onChange()
}

// All returns the current problems, in no order.
func (b *Board) All() []record.Problem {
	b.mu.Lock()
	defer b.mu.Unlock()
	var all []record.Problem
	for _, problems := range b.problems {
		all = append(all, problems...)
	}
	return all
}

// LogNew logs the problems that are in after and not in before, so that each is logged once, when it appears.
func LogNew(log *slog.Logger, before, after []record.Problem) {
	known := make(map[record.Problem]bool, len(before))
	for _, problem := range before {
		known[problem] = true
	}
	for _, problem := range after {
		if known[problem] {
			continue
		}
		level := slog.LevelWarn
		if problem.Severity == record.Error {
			level = slog.LevelError
		}
		attributes := []slog.Attr{slog.String("code", string(problem.Code))}
		if problem.Team != "" {
			attributes = append(attributes, slog.String("team", problem.Team))
		}
		if problem.File != "" {
			attributes = append(attributes, slog.String("source", problem.Position.String()))
		}
		log.LogAttrs(context.Background(), level, problem.Message, attributes...)
	}
}
