//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"path/filepath"

	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	exclusiveZone record.Name = "exclusive.test"
	sharedZone    record.Name = "shared.test"
	// largeZone is the size above which a plan runs less often, and DNSControl, which needs over a
	// minute and 2 GiB for it, not at all.
	largeZone = 100_000
)

type planFigures struct {
	sets                                 int
	floor, exclusive, shared, dnsControl cost
}

// plans measures three sizes, each ten times the one before.
func (b *bench) plans(ctx context.Context) {
	largest := cmp.Or(b.size, 1_000_000)
	sizes := []planFigures{b.plan(ctx, largest/100), b.plan(ctx, largest/10), b.plan(ctx, largest)}
	cells := func(name string, cell func(planFigures) string) []string {
		return []string{name, cell(sizes[0]), cell(sizes[1]), cell(sizes[2])}
	}
	heading("A plan of files that finds no change")
	table(cells("", func(f planFigures) string { return number(f.sets) + " sets" })...)
	row(cells("Floor", func(f planFigures) string { return duration(f.floor.CPU) })...)
	row(cells("Zonegate, `exclusive`", func(f planFigures) string { return f.exclusive.String() })...)
	row(cells("Zonegate, `shared`", func(f planFigures) string { return f.shared.String() })...)
	row(cells("DNSControl", func(f planFigures) string { return f.dnsControl.String() })...)
	row(cells("`exclusive` against the floor", func(f planFigures) string { return times(f.exclusive.CPU, f.floor.CPU) })...)
	row(cells("DNSControl against `exclusive`", func(f planFigures) string { return times(f.dnsControl.CPU, f.exclusive.CPU) })...)
	row("`exclusive` against the size before", "", times(sizes[1].exclusive.CPU, sizes[0].exclusive.CPU), times(sizes[2].exclusive.CPU, sizes[1].exclusive.CPU))
	row("`shared` against the size before", "", times(sizes[1].shared.CPU, sizes[0].shared.CPU), times(sizes[2].shared.CPU, sizes[1].shared.CPU))
}

// plan measures a plan that finds no change, which --detailed-exitcode makes sure of.
func (b *bench) plan(ctx context.Context, sets int) planFigures {
	progress("plans of %d sets", sets)
	all := entries(sets)
	s := b.newSite(
		bindtest.Zone{Name: exclusiveZone, Text: zoneText(all)},
		bindtest.Zone{Name: sharedZone, Text: zoneText(all) + marksText(sharedZone, all)},
	)
	defer s.Stop()
	writeFiles(s.dir, tree(string(exclusiveZone), exclusiveZone, "exclusive", all))
	writeFiles(s.dir, tree(string(sharedZone), sharedZone, "shared", all))
	teamFiles := must(filepath.Glob(filepath.Join(s.dir, string(exclusiveZone), "team", "*.yaml")))

	runs := b.runs
	if sets > largeZone {
		runs = min(runs, 3)
	}
	var floors, exclusives, shareds []cost
	for range runs { // interleaved, so that a drift in the machine's speed falls on all alike
		parse := child(ctx, s.dir, append([]string{"-child-parse"}, teamFiles...)...)
		transfer := measure(ctx, s.dir, "dig", "-y", s.key, "-p", s.port, "@"+s.host, string(exclusiveZone), "axfr")
		floors = append(floors, cost{CPU: parse.CPU + transfer.CPU})
		exclusives = append(exclusives, measure(ctx, s.dir, b.planCommand(exclusiveZone)...))
		shareds = append(shareds, measure(ctx, s.dir, b.planCommand(sharedZone)...))
	}
	figures := planFigures{sets: sets, floor: median(floors), exclusive: median(exclusives), shared: median(shareds)}
	if sets <= largeZone && b.hasPeer("dnscontrol") {
		figures.dnsControl = previewWithDNSControl(ctx, s, exclusiveZone, all)
	}
	b.expectDriftFound(ctx, s, exclusiveZone, all[sets-1])
	b.expectDriftFound(ctx, s, sharedZone, all[sets-1])
	return figures
}

func (b *bench) planCommand(zone record.Name) []string {
	return b.command("--dir", string(zone), "plan", "--detailed-exitcode")
}

// expectDriftFound removes one set, and fails unless the plan then has a change. A plan that compared
// nothing would find no change either.
func (b *bench) expectDriftFound(ctx context.Context, s site, zone record.Name, e entry) {
	const exitChanges = 2
	check(s.Remove(zone, e.name(zone), e.typ))
	command := b.planCommand(zone)
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = s.dir
	err := cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	expect(exited && exit.ExitCode() == exitChanges, "the plan did not report that %s is gone: %v", e.name(zone), cmd.ProcessState)
}
