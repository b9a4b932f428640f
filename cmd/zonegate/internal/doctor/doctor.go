// Package doctor checks a configuration and the services that it names, and says how to fix what is wrong. It only
// reads, so it is safe beside a running controller.
//
// All checks start at once. One that needs the result of another waits for it, and is skipped if that one failed:
//
//	credentials ──► git ──► policy ──► providers, the forge's teams, the rights to each kind of object
//	     └────────► forge
package doctor

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/render/wanip"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Options says what to check.
type Options struct {
	// ConfigPath is "" if no file is given. If the file cannot be loaded, ConfigErr says why, and Config is the default one.
	ConfigPath string
	Config     *config.Config
	ConfigErr  error
	// Dir, unless nil, is a local directory whose zone files take the place of the branch's. It is required without a git section.
	Dir *string
	// HasWANIP and HasManifests are true if flags take the place of the detectors, and of the clusters.
	HasWANIP, HasManifests bool
	// CheckOwnership reports the zones that are shared at a provider which can hold no marks.
	CheckOwnership func(*zones.Estate) []record.Problem
	// Timeout bounds each wait for a service.
	Timeout time.Duration
}

// exam is one run of the checks. Its functions give the results that several checks need, and block until those are known.
type exam struct {
	Options
	unreadable func() []unreadableCredential
	branch     func() branch
	files      func() files
}

// Run yields the lines in a fixed order, each as soon as those before it are known. They hold no credential and no
// control character. It ends early if ctx does.
func Run(ctx context.Context, options Options) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		// Waiting lets the temporary clone be removed, also after an interrupt.
		var running sync.WaitGroup
		defer running.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()

		var results []func() []Line
		for _, check := range newExam(ctx, options).checks(ctx) {
			result := sync.OnceValue(check)
			running.Go(func() { result() })
			results = append(results, result)
		}
		for _, result := range results {
			for _, line := range result() {
				if ctx.Err() != nil || !yield(line.cleaned(options.Config.Redactor)) {
					return
				}
			}
		}
	}
}

func newExam(ctx context.Context, options Options) *exam {
	e := &exam{Options: options}
	e.unreadable = sync.OnceValue(func() []unreadableCredential { return e.readCredentials(ctx) })
	e.branch = sync.OnceValue(func() branch { return e.fetchBranch(ctx) })
	e.files = sync.OnceValue(e.loadFiles)
	return e
}

// checks lists the checks in the order of their lines.
func (e *exam) checks(ctx context.Context) []func() []Line {
	if e.ConfigErr != nil {
		return []func() []Line{e.checkConfiguration}
	}
	checks := []func() []Line{
		e.checkConfiguration,
		e.checkCredentials,
		func() []Line { return []Line{e.branch().line} },
		e.checkFiles,
		func() []Line { return e.checkForge(ctx) },
	}
	for _, name := range slices.Sorted(maps.Keys(e.Config.Providers)) {
		checks = append(checks, func() []Line { return e.checkProvider(ctx, name) })
	}
	for _, family := range []wanip.Family{wanip.IPv4, wanip.IPv6} {
		checks = append(checks, func() []Line { return e.checkWAN(ctx, family) })
	}
	for _, name := range append([]zones.ClusterName{zones.Home}, e.Config.Clusters().Remote...) {
		checks = append(checks, func() []Line { return e.checkCluster(ctx, name) })
	}
	return checks
}

func (e *exam) checkConfiguration() []Line {
	about := Topic{Check: Configuration}
	if e.ConfigErr == nil && e.ConfigPath == "" {
		return []Line{about.warning("no file is given, so the default is checked, which writes zone files to ./dns-out").
			fix("Name your configuration with --config FILE or $ZONEGATE_CONFIG.")}
	}
	if e.ConfigErr == nil {
		return []Line{about.ok("%s is valid, and its owner is %s", e.ConfigPath, e.Config.Owner)}
	}

	var lines []Line
	if problems, isInvalid := errors.AsType[config.Problems](e.ConfigErr); isInvalid {
		for _, problem := range problems {
			lines = append(lines, about.failed("%s: %s", problem.Position, problem.Message).fix("Correct the file there."))
		}
	} else {
		lines = append(lines, about.failed("%v", e.ConfigErr).fix("Name a file that you may read with --config FILE or $ZONEGATE_CONFIG."))
	}
	for _, check := range []Check{Credentials, Git, Policy, Forge, Provider, WAN, Cluster} {
		lines = append(lines, Topic{Check: check}.skipped("the configuration cannot be used"))
	}
	return lines
}
