//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	pullZone record.Name = "pulls.test"
	// openPulls is also the number of teams, as each has one open.
	openPulls = 100
	// wanPulls of them add a set that follows the WAN IP, so their comments show it.
	wanPulls = 5
)

// pulls measures many open pull requests on one large shared zone.
func (b *bench) pulls(ctx context.Context) {
	var c cleanup
	defer c.stop()
	all := entries(cmp.Or(b.size, 100_000) / openPulls * openPulls)
	progress("opening %d pull requests on a zone of %d sets", openPulls, len(all))
	byTeam := slices.Collect(slices.Chunk(all, len(all)/openPulls))
	files := map[string]string{"zones/home.yaml": fmt.Sprintf("zones:\n  %s:\n    records:\n", pullZone) + followsWAN("home")}
	policy := fmt.Sprintf("zones: {%[1]s: {providers: bind}}\nteams:\n  home: {names: home.%[1]s}\n", pullZone)
	for team, own := range byTeam {
		for i := range own {
			own[i].label += "." + teamName(team)
		}
		policy += fmt.Sprintf("  %[1]s: {names: %[1]s.%s}\n", teamName(team), pullZone)
		maps.Copy(files, pullFile(team, own, ""))
	}
	files["zones/_policy.yaml"] = policy
	all = append(all, entry{label: "home", typ: record.A, value: oldWAN})
	s := b.newSite(bindtest.Zone{Name: pullZone, Text: zoneText(all) + marksText(pullZone, all)})
	c.atStop(s.Stop)
	f, wan := b.newForge(files), newDetector(&c)
	c.atStop(f.close)

	// shown has the address that each pull request's comment must show.
	shown := map[int]string{}
	for team, own := range byTeam {
		label := "new." + teamName(team)
		added, value := fmt.Sprintf("      - {name: %s, type: A, value: %s}\n", label, address(team)), address(team)
		if team < wanPulls {
			added, value = followsWAN(label), oldWAN
		}
		shown[must(f.OpenPull("Add a host", pullFile(team, own, added)))] = value
	}
	start := time.Now()
	in := b.installWith(ctx, &c, f, "resync: 1h\n"+wan.config()+s.providers())
	awaitComments := func() {
		for pull, value := range shown {
			in.await(ctx, "a comment with "+value, lookPause, func() bool { return f.shows(pull, value) })
		}
	}
	awaitComments()
	allCommented := time.Since(start)
	in.awaitInSync(ctx)
	in.awaitIdle(ctx)

	progress("changing the WAN IP")
	plans, cpu := in.metric(plansMetric), in.cpu()
	wan.change()
	for pull, value := range shown {
		if value == oldWAN {
			shown[pull] = newWAN
		}
	}
	in.await(ctx, "the WAN IP to reach DNS", poll, func() bool { return s.answers("home."+pullZone, newWAN) })
	awaitComments()
	in.awaitIdle(ctx)
	plans, cpu = in.metric(plansMetric)-plans, in.cpu()-cpu
	all[len(all)-1].value = newWAN
	s.expectZone(pullZone, all, len(all))

	heading(fmt.Sprintf("%d open pull requests on a zone of %s sets", openPulls, number(len(all)-1)))
	table("", "Zonegate")
	row("From the start until each has its comment", duration(allCommented))
	row(fmt.Sprintf("Plans made again for a new WAN IP, which %d of them show", wanPulls), strconv.Itoa(plans))
	row("CPU for that new WAN IP", duration(cpu))
	row("Peak memory", in.peakMemory().String())
}

// pullFile is a team's file, with further lines after its entries.
func pullFile(team int, own []entry, added string) map[string]string {
	return map[string]string{"zones/" + teamName(team) + ".yaml": fmt.Sprintf("zones:\n  %s:\n", pullZone) + recordsYAML(own) + added}
}
