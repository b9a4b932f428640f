package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

func (a *app) applyCommand() *cobra.Command {
	var yes bool
	var part scope
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Make the providers match the working tree",
		Long:  "Plan the working tree, show the plan, ask, and apply exactly that plan with your own credentials.",
		Args:  onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			tree, err := a.planTree(ctx, part)
			if err != nil {
				return err
			}
			a.warnOfController(tree.plans)
			if !yes && slices.ContainsFunc(tree.plans, (*reconcile.Plan).Writes) {
				if err := a.confirm(ctx, a.summarize(tree)); err != nil {
					return err
				}
			}
			defer collectOften()()
			tree.plans = a.applyPlans(ctx, tree.plans, tree.plannedAt)
			if err = a.finish(report.Applied, a.summarize(tree)); ctx.Err() != nil {
				return fmt.Errorf("%w; run apply again to finish", errInterrupted)
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "apply without asking")
	part.addFlags(cmd.Flags())
	return cmd
}

// warnOfController says that the changes will not last, if the configuration is one that a controller follows Git with.
func (a *app) warnOfController(plans []*reconcile.Plan) {
	hasDue := func(plan *reconcile.Plan) bool { return slices.ContainsFunc(plan.Changes, reconcile.Change.Due) }
	if a.config.Git != nil && slices.ContainsFunc(plans, hasDue) {
		a.warnf("a controller with the owner %s will undo, within %s, whatever of this is not merged; to keep a value without a merge, use \"zonegate pin\"",
			a.config.Owner, a.config.Resync)
	}
}

// confirm shows the plan and asks. In any format but text, stdout gets one document: the result, or
// else the plan that was turned down.
func (a *app) confirm(ctx context.Context, summary reconcile.Summary) error {
	preview := a.stdout
	if a.output != formatText {
		preview = a.stderr
	}
	if err := a.write(preview, formatText, report.Planned, summary); err != nil {
		return err
	}
	refusal := a.ask(ctx)
	if refusal != nil && a.output != formatText {
		return errors.Join(refusal, a.write(a.stdout, a.output, report.Planned, summary))
	}
	return refusal
}

// ask returns nil only for a yes.
func (a *app) ask(ctx context.Context) error {
	fmt.Fprint(a.stderr, "\nApply these changes? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		// A read that fails gives no yes, which is all that matters here.
		line, _ := bufio.NewReader(io.LimitReader(a.stdin, 1024)).ReadString('\n')
		answers <- line
	}()
	var answer string
	select {
	case answer = <-answers:
	case <-ctx.Done():
	}
	if !isTerminal(a.stdin) || answer == "" {
		fmt.Fprintln(a.stderr)
	}
	switch word := strings.ToLower(strings.TrimSpace(answer)); {
	case ctx.Err() != nil:
		return fmt.Errorf("%w; nothing was applied", errInterrupted)
	case word == "y" || word == "yes":
		return nil
	case answer == "" && !isTerminal(a.stdin):
		return errors.New("there is no terminal to ask on, so nothing was applied; pass --yes to apply without asking")
	}
	return errors.New("the answer was not yes, so nothing was applied")
}

// applyPlans uses up the slice that it is given, and returns the results in the same order.
func (a *app) applyPlans(ctx context.Context, plans []*reconcile.Plan, plannedAt time.Time) []*reconcile.Plan {
	progress := report.NewProgress(a.stderr, takesEscapes(a.stderr))
	defer progress.Done()
	targets := make([]reconcile.Target, len(plans))
	for i, plan := range plans {
		targets[i] = plan.Target
	}
	// Zones whose listing is late are waited for afterwards, so that they all wait at the same time.
	late := make([]*reconcile.Sent, len(plans))
	read := func(target reconcile.Target) func() ([]record.Set, error) {
		return func() ([]record.Set, error) { return a.config.Providers[target.Provider].Read(ctx, target.Zone) }
	}
	results := eachTarget(targets, func(i int, target reconcile.Target) *reconcile.Plan {
		if !plans[i].Writes() {
			return plans[i]
		}
		options := reconcile.SendOptions{PlannedAt: plannedAt, Progress: func(done, total int) { progress.Update(target, done, total) }}
		sent := reconcile.Send(ctx, a.config.Providers[target.Provider], plans[i], options)
		plans[i] = nil // Send has made a copy, and the read-back needs the room
		live, err := sent.ReadBack(read(target), func(time.Duration) bool { return false })
		if err == nil && !sent.Pending().Empty() {
			late[i] = sent
			return nil
		}
		return sent.Confirm(live, err).Plan
	})
	return eachTarget(targets, func(i int, target reconcile.Target) *reconcile.Plan {
		if late[i] == nil {
			return results[i]
		}
		pause := func(d time.Duration) bool { return delay.Sleep(ctx, d) == nil }
		return late[i].Confirm(late[i].ReadBack(read(target), pause)).Plan
	})
}
