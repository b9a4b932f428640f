package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/history"
	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

func (a *app) historyCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "history NAME",
		Short: "Say who changed a name, when and why",
		Long: `List the commits of the working tree's repository that changed one full name's records, newest first.
This needs no provider credential. If --url needs a token, set $` + statusTokenVariable + `.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := record.ParseName(args[0])
			if err != nil {
				return err
			}
			if err := a.loadConfig(); err != nil {
				return err
			}
			found, err := a.historyInGit(cmd.Context(), name)
			if noClone := errors.Is(err, history.ErrNoRepository) || errors.Is(err, os.ErrNotExist); noClone && address != "" {
				found, err = report.History{Name: name, Notes: []string{err.Error()}}, nil
			}
			if err != nil {
				return err
			}
			if address != "" {
				if err := a.addJournal(cmd.Context(), &found, address); err != nil {
					return err
				}
			}
			write := map[format]func(io.Writer, report.History) error{
				formatText: report.HistoryText, formatJSON: report.HistoryJSON, formatMarkdown: report.HistoryMarkdown,
			}[a.output]
			return write(a.stdout, found)
		},
	}
	cmd.Flags().StringVar(&address, "url", "", "also list what the controller with the status page at this `URL` has applied at the name")
	return cmd
}

func (a *app) historyInGit(ctx context.Context, name record.Name) (report.History, error) {
	branch, err := history.Open(ctx, a.dir)
	if err != nil {
		return report.History{}, fmt.Errorf("cannot read the history of %s: %w; run this in a clone, or name the directory with --dir", a.dir, err)
	}
	found, err := branch.Of(ctx, name)
	if err != nil {
		return found, fmt.Errorf("cannot read the history of %s: %w", a.dir, err)
	}
	var forge gitsync.Forge
	if a.config.Forge != nil {
		forge = a.config.Forge.Client
	}
	if err := branch.AddPulls(ctx, found.Commits, forge); err != nil {
		a.warnf("the forge cannot be asked, so pull requests are read from the commits' subjects: %v", err)
	}
	if ctx.Err() != nil {
		return found, errInterrupted
	}
	return found, nil
}

func (a *app) addJournal(ctx context.Context, found *report.History, address string) error {
	raw, err := a.statusURL(address)
	if err != nil {
		return err
	}
	status, err := fetchStatus(ctx, raw, strings.TrimSpace(os.Getenv(statusTokenVariable)))
	if err != nil {
		return fmt.Errorf("cannot read the journal from %s: %w", raw, err)
	}
	found.AddJournal(status)
	for _, problem := range status.Problems {
		if problem.Code == record.CodeNoLeader || problem.Code == record.CodeStateUnavailable {
			found.Notes = append(found.Notes, "the journal may be incomplete: "+problem.Message)
		}
	}
	return nil
}
