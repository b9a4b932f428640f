//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

// firstApply compares elapsed times, since the server does most of the work.
func (b *bench) firstApply(ctx context.Context) {
	var c cleanup
	defer c.stop()
	const nsupdateZone, dnsControlZone = "nsupdate.test", "dnscontrol.test"
	all := entries(cmp.Or(b.size, 100_000))
	progress("first applies of %d sets", len(all))
	var s site
	var nsupdates, exclusives, shareds []cost
	for range min(b.runs, 3) {
		c.stop()
		s = b.newSite([]bindtest.Zone{{Name: nsupdateZone}, {Name: exclusiveZone}, {Name: sharedZone}, {Name: dnsControlZone}}...)
		c.atStop(s.Stop)
		nsupdates = append(nsupdates, nsupdate(ctx, s, nsupdateZone, all))
		exclusives = append(exclusives, b.apply(ctx, s, exclusiveZone, "exclusive", all))
		shareds = append(shareds, b.apply(ctx, s, sharedZone, "shared", all))
		s.expectZone(nsupdateZone, all, 0)
		s.expectZone(exclusiveZone, all, 0)
		s.expectZone(sharedZone, all, len(all))
	}
	var peer cost
	if b.hasPeer("dnscontrol") {
		peer = pushWithDNSControl(ctx, s, dnsControlZone, all)
	}

	heading(fmt.Sprintf("A first apply of %s sets", number(len(all))))
	table("", "Elapsed", "Against `nsupdate`", "Peak memory")
	floor := median(nsupdates)
	row("`nsupdate`", duration(floor.Wall), "", floor.Peak.String())
	compare := func(name string, spent cost) {
		row(name, duration(spent.Wall), times(spent.Wall, floor.Wall), spent.Peak.String())
	}
	compare("Zonegate, `exclusive`", median(exclusives))
	compare("Zonegate, `shared`", median(shareds))
	compare("DNSControl", peer)
}

func (b *bench) apply(ctx context.Context, s site, zone record.Name, ownership string, all []entry) cost {
	writeFiles(s.dir, tree(string(zone), zone, ownership, all))
	return measure(ctx, s.dir, b.command("--dir", string(zone), "apply", "--yes")...)
}

func nsupdate(ctx context.Context, s site, zone record.Name, all []entry) cost {
	const perMessage = 1000
	script := fmt.Sprintf("server %s %s\nzone %s\n", s.host, s.port, zone)
	for batch := range slices.Chunk(all, perMessage) {
		script += lines(batch, func(e entry) string {
			return fmt.Sprintf("update add %s %d %s %s", e.name(zone), ttl, e.typ, e.data())
		}) + "send\n"
	}
	write(s.dir+"/script", script)
	return measure(ctx, s.dir, "nsupdate", "-v", "-y", s.key, "script")
}
