//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zonegate/zonegate/gitsync/gittest"
)

const (
	hostedZone = "hosted.test"
	fewSets    = 50
	// lookPause is the pause between two looks at a stand-in's whole zone.
	lookPause = 100 * time.Millisecond
)

// changeRequests counts the requests that each event costs.
type changeRequests struct{ plan, merge, wan int }

// hostRequests is what one hosted provider got.
type hostRequests struct {
	small, large changeRequests
	// refused counts the requests of the first and the second minute with a wrong token.
	refused [2]int
}

// requests counts what the stand-ins of Gandi and Cloudflare get. Counts do not depend on the
// machine's load, so all cases run at once.
func (b *bench) requests(ctx context.Context) {
	sets, zones := cmp.Or(b.size, 5000), min(cmp.Or(b.size, 1000), 1000)
	progress("counting requests for three minutes")
	var gandi, cloudflare hostRequests
	group, ctx := errgroup.WithContext(ctx)
	start := func(do func()) { group.Go(func() error { return attempt(do) }) }
	count := func(service hostService, into *hostRequests) {
		start(func() { into.small = b.changeRequests(ctx, service, fewSets) })
		start(func() { into.large = b.changeRequests(ctx, service, sets) })
		start(func() { into.refused = b.refusedRequests(ctx, service, zones) })
	}
	count(newGandi, &gandi)
	count(newCloudflare, &cloudflare)
	check(group.Wait())

	counts := func(name string, values ...int) {
		cells := []string{name}
		for _, n := range values {
			cells = append(cells, strconv.Itoa(n))
		}
		row(cells...)
	}
	heading("Requests to a hosted provider")
	few, many := number(fewSets)+" sets", number(sets)+" sets"
	table("", "Gandi, "+few, "Gandi, "+many, "Cloudflare, "+few, "Cloudflare, "+many)
	counts("A pull request's plan, while the listing is fresh", gandi.small.plan, gandi.large.plan, cloudflare.small.plan, cloudflare.large.plan)
	counts("A merge that updates one set", gandi.small.merge, gandi.large.merge, cloudflare.small.merge, cloudflare.large.merge)
	counts("A new WAN IP that one set follows", gandi.small.wan, gandi.large.wan, cloudflare.small.wan, cloudflare.large.wan)
	table(fmt.Sprintf("With a refused token and %s zones", number(zones)), "Gandi", "Cloudflare")
	counts("The first minute", gandi.refused[0], cloudflare.refused[0])
	counts("The second minute", gandi.refused[1], cloudflare.refused[1])
}

// hostedFiles declares a shared zone in which host-0 has the given address, and home follows the WAN IP.
func hostedFiles(sets int, first string) map[string]string {
	all := entries(sets - 1)
	all[0].value = first
	return map[string]string{
		"zones/_policy.yaml": fmt.Sprintf("zones: {%[1]s: {providers: host}}\nteams: {team: {names: %[1]s}}\n", hostedZone),
		"zones/team.yaml":    fmt.Sprintf("zones:\n  %s:\n", hostedZone) + recordsYAML(all) + followsWAN("home"),
	}
}

func (b *bench) changeRequests(ctx context.Context, service hostService, sets int) changeRequests {
	var c cleanup
	defer c.stop()
	h, files := service(&c, hostedZone), hostedFiles(sets, address(0))
	dir := must(os.MkdirTemp(b.dir, "host"))
	writeFiles(dir, files)
	write(dir+"/token", h.token)
	// At the usual pace, filling the large zone would take over ten minutes.
	write(dir+"/config.yaml", "owner: bench\n"+h.providers(dir+"/token", "requestsPerMinute: 1000000"))
	measure(ctx, dir, b.command("apply", "--yes", "--wan-ip", oldWAN)...)

	f, wan := b.newForge(files), newDetector(&c)
	c.atStop(f.close)
	in := b.installWith(ctx, &c, f, "resync: 1h\n"+wan.config()+h.providers(dir+"/token", ""))
	// during counts the requests of an event, until none has come for five seconds.
	during := func(event func()) int {
		before := h.requests()
		event()
		last := -1
		in.await(ctx, "the requests to end", 5*time.Second, func() bool {
			previous := last
			last = h.requests()
			return last == previous
		})
		return last - before
	}
	during(func() { in.awaitInSync(ctx) })

	var counts changeRequests
	var pull int
	counts.plan = during(func() {
		pull = must(f.OpenPull("Move a host", hostedFiles(sets, address(1))))
		in.await(ctx, "a comment", poll, func() bool { return f.shows(pull, address(1)) })
	})
	counts.merge = during(func() {
		must(f.Merge(pull, gittest.Squash))
		in.await(ctx, "a merge to reach "+h.kind, lookPause, func() bool { return h.holds(hostedZone, "host-0", address(1)) })
		in.awaitInSync(ctx)
	})
	counts.wan = during(func() {
		wan.change()
		in.await(ctx, "the WAN IP to reach "+h.kind, lookPause, func() bool { return h.holds(hostedZone, "home", newWAN) })
		in.awaitInSync(ctx)
	})

	// A plan from a whole listing shows that nothing else was touched.
	writeFiles(dir, hostedFiles(sets, address(1)))
	measure(ctx, dir, b.command("plan", "--detailed-exitcode", "--wan-ip", newWAN)...)
	return counts
}

// refusedRequests starts a controller with a wrong token, and counts the requests of two minutes.
func (b *bench) refusedRequests(ctx context.Context, service hostService, zones int) (minutes [2]int) {
	var c cleanup
	defer c.stop()
	var names []string
	policy, grants, records := "zones:\n", "teams:\n  team:\n    names:\n", "zones:\n"
	for zone := range zones {
		names = append(names, string(zoneName(zone)))
		policy += fmt.Sprintf("  %s: {providers: host}\n", zoneName(zone))
		grants += fmt.Sprintf("      - %s\n", zoneName(zone))
		records += fmt.Sprintf("  %s:\n", zoneName(zone)) + recordsYAML(entries(1))
	}
	h, f := service(&c, names...), b.newForge(map[string]string{"zones/_policy.yaml": policy + grants, "zones/team.yaml": records})
	c.atStop(f.close)
	tokenFile := f.dir + "/host-token"
	write(tokenFile, "an-expired-token")
	in := b.installWith(ctx, &c, f, h.providers(tokenFile, ""))
	in.await(ctx, "a first request", poll, func() bool { return h.requests() > 0 })
	sleep(ctx, time.Minute)
	minutes[0] = h.requests()
	sleep(ctx, time.Minute)
	minutes[1] = h.requests() - minutes[0]

	// A controller that had given up for good would have the best count of all.
	expect(in.metric("state_in_sync") == 0, "the controller claims to be in sync although %s refuses its token", h.kind)
	write(tokenFile, h.token)
	in.await(ctx, "a write with the new token", time.Second, func() bool { return in.metric("dns_updates_total") > 0 })
	return minutes
}
