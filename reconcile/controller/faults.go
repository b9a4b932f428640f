package controller

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/zonegate/zonegate/render/wanip"
	"github.com/zonegate/zonegate/zones/record"
)

// part is something of the controller's own that can be at fault.
type part struct {
	name string
	// code and severity are those of an error passed to setFault.
	code     record.Code
	severity record.Severity
}

var (
	partBranch    = part{"branch", record.CodeGitUnavailable, record.Error}
	partPulls     = part{"pull requests", record.CodeForgeUnavailable, record.Error}
	partLandings  = part{"results", record.CodeForgeUnavailable, record.Error}
	partState     = part{"state", record.CodeStateUnavailable, record.Warning}
	partPolicy    = part{name: "policy"}
	partPushes    = part{name: "direct pushes"}
	partProviders = part{name: "providers"}
)

func wanPart(family wanip.Family) part {
	return part{"WAN " + family.String(), record.CodeSourceUnknown, record.Warning}
}

func reviewPart(ref string) part { return part{ref, record.CodeForgeUnavailable, record.Error} }

// setFault records a part's error, or with nil that it is well. The end of ctx is no fault.
func (c *Controller) setFault(ctx context.Context, p part, err error) {
	var problems []record.Problem
	if err != nil {
		if errors.Is(ctx.Err(), context.Canceled) {
			return
		}
		problems = []record.Problem{{Severity: p.severity, Code: p.code, Message: c.options.Redact(err.Error())}}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.setProblems(p, problems)
}

func (c *Controller) setProblems(p part, problems []record.Problem) {
	if slices.Equal(c.faults[p], problems) {
		return
	}
	c.logNewProblems(c.faults[p], problems)
	if c.faults[p] = problems; len(problems) == 0 {
		delete(c.faults, p)
	}
	c.wakeStatus.send()
}

// logNewProblems logs each problem once, when it appears.
func (c *Controller) logNewProblems(before, after []record.Problem) {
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
		c.options.Log.LogAttrs(context.Background(), level, problem.Message, attributes...)
	}
}
