//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

func (b *bench) inTree(ctx context.Context, s site, zone record.Name, args ...string) cost {
	return measure(ctx, s.dir, b.command(append(args, "--dir", string(zone))...)...)
}

func (b *bench) plans(ctx context.Context) {
	small, large := b.plan(ctx, 10_000), b.plan(ctx, 100_000)
	fmt.Printf("  ten times the records cost %.1f times the CPU\n", ratio(large.CPU, small.CPU))
}

// plan measures a plan that finds no change, which --detailed-exitcode makes sure of.
func (b *bench) plan(ctx context.Context, count int) cost {
	const exclusiveZone, sharedZone = "exclusive.test", "shared.test"
	all := entries(count)
	s := b.newSite(bindtest.Zone{Name: exclusiveZone, Text: zoneText(all)}, bindtest.Zone{Name: sharedZone, Text: zoneText(all)})
	defer s.Stop()
	writeTree(s.dir, exclusiveZone, "exclusive", all)
	writeTree(s.dir, sharedZone, "shared", all)
	b.inTree(ctx, s, sharedZone, "apply", "--yes")

	var parses, digs, exclusives, shareds []cost
	for range b.runs { // interleaved, so that a drift in the machine's speed falls on all alike
		parses = append(parses, child(ctx, s.dir, "-child-parse", exclusiveZone+"/team.yaml"))
		digs = append(digs, measure(ctx, s.dir, "dig", "-y", s.key, "-p", s.port, "@"+s.host, exclusiveZone, "axfr"))
		exclusives = append(exclusives, b.inTree(ctx, s, exclusiveZone, "plan", "--detailed-exitcode"))
		shareds = append(shareds, b.inTree(ctx, s, sharedZone, "plan", "--detailed-exitcode"))
	}
	parse, dig, exclusive, shared := median(parses), median(digs), median(exclusives), median(shareds)
	fmt.Printf("\nNo-change plan, %d record sets\n", count)
	fmt.Printf("  floor       %6.2f s CPU (yaml.v3 %.2f + dig %.2f)\n", (parse.CPU + dig.CPU).Seconds(), parse.CPU.Seconds(), dig.CPU.Seconds())
	fmt.Printf("  exclusive   %s  %.2f times the floor\n", exclusive, ratio(exclusive.CPU, parse.CPU+dig.CPU))
	fmt.Printf("  shared      %s  %.2f times exclusive\n", shared, ratio(shared.CPU, exclusive.CPU))
	if b.hasPeer("dnscontrol") {
		peer := previewWithDNSControl(ctx, s, exclusiveZone, all)
		fmt.Printf("  DNSControl  %s  %.1f times exclusive\n", peer, ratio(peer.CPU, exclusive.CPU))
	}
	return exclusive
}

// previewWithDNSControl runs once, as it takes minutes on the larger zone.
func previewWithDNSControl(ctx context.Context, s site, zone record.Name, all []entry) cost {
	write(s.dir+"/creds.json", fmt.Sprintf(`{"none": {"TYPE": "NONE"}, "bind": {"TYPE": "AXFRDDNS", "master": %q, "transfer-key": %[2]q, "update-key": %[2]q}}`, s.Addr, s.key))
	records := lines(all, func(e entry) string {
		if e.typ == record.MX {
			preference, host, _ := strings.Cut(e.value, " ")
			return fmt.Sprintf(`, MX(%q, %s, %q)`, e.label, preference, host)
		}
		return fmt.Sprintf(`, %s(%q, %q)`, e.typ, e.label, e.value)
	})
	write(s.dir+"/dnsconfig.js", fmt.Sprintf("D(%q, NewRegistrar(\"none\"), DnsProvider(NewDnsProvider(\"bind\"), 0), DefaultTTL(300), NAMESERVER(\"ns.invalid.\")\n%s);\n", zone, records))
	return measure(ctx, s.dir, "dnscontrol", "preview", "--expect-no-changes")
}

// firstApply compares elapsed times, since the server does most of the work.
func (b *bench) firstApply(ctx context.Context) {
	const count, perMessage = 100_000, 1000
	all := entries(count)
	took := map[record.Name][]cost{}
	for range min(b.runs, 3) {
		s := b.newSite(bindtest.Zone{Name: "nsupdate.test"}, bindtest.Zone{Name: "exclusive.test"}, bindtest.Zone{Name: "shared.test"})
		func() {
			defer s.Stop()
			script := fmt.Sprintf("server %s %s\nzone nsupdate.test\n", s.host, s.port)
			for batch := range slices.Chunk(all, perMessage) {
				script += lines(batch, func(e entry) string {
					return fmt.Sprintf("update add %s.nsupdate.test 300 %s %s", e.label, e.typ, e.data())
				}) + "send\n"
			}
			write(s.dir+"/script", script)
			took["nsupdate"] = append(took["nsupdate"], measure(ctx, s.dir, "nsupdate", "-v", "-y", s.key, "script"))
			for _, ownership := range []record.Name{"exclusive", "shared"} {
				writeTree(s.dir, ownership+".test", string(ownership), all)
				took[ownership] = append(took[ownership], b.inTree(ctx, s, ownership+".test", "apply", "--yes"))
			}
		}()
	}
	fmt.Printf("\nFirst apply, %d record sets\n", count)
	for _, name := range []record.Name{"nsupdate", "exclusive", "shared"} {
		spent := median(took[name])
		fmt.Printf("  %-10s  %6.2f s elapsed  %s  %.2f times nsupdate\n", name, spent.Wall.Seconds(), spent, ratio(spent.Wall, median(took["nsupdate"]).Wall))
	}
}
