package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the configuration and all that it names",
		Long: "Check the configuration, Git, the forge, each provider, the WAN IP detectors and each cluster, and say how to fix what is wrong. " +
			"The zone files are read from the branch, or from --dir if it is given or there is no git section. This writes nothing.",
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if timeout <= 0 {
				return errors.New("--timeout must be more than zero, such as 20s")
			}
			loadErr := a.loadConfig()
			options := doctor.Options{
				ConfigPath:     a.configFile(),
				Config:         a.config,
				ConfigErr:      loadErr,
				HasWANIP:       a.wanIPs != wanFlag{},
				HasManifests:   a.manifests != "",
				CheckOwnership: a.checkOwnership,
				Timeout:        timeout,
			}
			if a.config.Git == nil || cmd.Flags().Changed("dir") {
				options.Dir = &a.dir
			}
			return a.diagnose(cmd.Context(), options)
		},
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 20*time.Second, "give each check this `DURATION` to get its answer")
	return cmd
}

// diagnose prints text as the checks end, since hundreds of zones can take minutes.
func (a *app) diagnose(ctx context.Context, options doctor.Options) error {
	// A reader that leaves early, as head does, would otherwise kill the process before it has removed its temporary clone.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	defer signal.Stop(brokenPipe)

	var report doctor.Report
	for line := range doctor.Run(ctx, options) {
		report = append(report, line)
		if a.output != formatText {
			continue
		}
		_, err := fmt.Fprint(a.stdout, line.Text())
		if errors.Is(err, syscall.EPIPE) {
			return exitError
		}
		if err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return errInterrupted
	}
	var err error
	switch a.output {
	case formatJSON:
		err = report.WriteJSON(a.stdout)
	case formatMarkdown:
		_, err = fmt.Fprint(a.stdout, report.Markdown())
	default:
		_, err = fmt.Fprintf(a.stdout, "\n%s\n", report.Verdict())
	}
	if err == nil && report.Failed() {
		return exitError
	}
	return err
}
