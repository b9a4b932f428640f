//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	ingressZone record.Name = "apps.test"
	// fewIngresses is the size of the zone that the large one is compared with.
	fewIngresses = 100
	// afterMove is left after each move for what follows it, such as the writes of the state and the
	// status. Moves that came sooner would share that work, and each would seem cheaper.
	afterMove = 1500 * time.Millisecond
)

// apps is a cluster whose Ingresses all have their hosts in one shared zone.
type apps struct {
	*bench
	cluster cluster
	// addresses has the address of each Ingress.
	addresses []string
	// moved counts the moves, so that each has an address of its own.
	moved int
}

// appFigures is what one program took. It is zero for a peer that is absent.
type appFigures struct {
	apply, plan cost
	moves       moveFigures
}

type moveFigures struct {
	cpu, untilInDNS time.Duration
	peak            byteCount
}

// ingresses sets Zonegate beside external-dns on the same cluster, and beside DNSControl.
func (b *bench) ingresses(ctx context.Context) {
	var servers, sites cleanup
	defer servers.stop()
	defer sites.stop()
	count := cmp.Or(b.size, 10_000)
	small, large := b.newApps(ctx, &servers, fewIngresses), b.newApps(ctx, &servers, count)
	b.repeat(ctx, func() {
		s := small.emptySite(&sites)
		small.once(ctx, s, b.command("apply", "--yes"))
		few := small.zonegateMoves(ctx, s)
		ours, theirs := large.measureBoth(ctx, &sites)
		fromFile := large.measureDNSControl(ctx)

		heading(fmt.Sprintf("%s Ingresses in one zone", number(count)))
		table("", "Zonegate", "external-dns", "DNSControl, from a file")
		compare := func(name string, of func(appFigures) time.Duration) {
			row(name, duration(of(ours)), beside(duration(of(theirs)), times(of(theirs), of(ours))), beside(duration(of(fromFile)), times(of(fromFile), of(ours))))
		}
		compare("A plan that finds no change, CPU", func(f appFigures) time.Duration { return f.plan.CPU })
		compare("First apply, elapsed", func(f appFigures) time.Duration { return f.apply.Wall })
		compare("One Ingress moves, CPU", func(f appFigures) time.Duration { return f.moves.cpu })
		compare("One Ingress moves, until it is in DNS", func(f appFigures) time.Duration { return f.moves.untilInDNS })
		row("Peak memory", ours.moves.peak.String(), theirs.moves.peak.String(), fromFile.moves.peak.String())
		fmt.Printf("\nIn a zone of %d Ingresses, one move takes Zonegate %s of CPU. The large zone costs %s that.\n",
			fewIngresses, duration(few.cpu), times(ours.moves.cpu, few.cpu))
	})
}

// newApps starts a cluster with count Ingresses, which is stopped with c.
func (b *bench) newApps(ctx context.Context, c *cleanup, count int) *apps {
	progress("creating %d Ingresses", count)
	a := &apps{bench: b, cluster: newCluster(ctx)}
	c.atStop(a.cluster.Close)
	for team := range b.namespaces {
		a.cluster.addNamespace(ctx, teamName(team))
	}
	for n := range count {
		a.addresses = append(a.addresses, address(n))
	}
	inParallel(count, func(n int) error {
		if err := a.cluster.create(ctx, a.ingress(n).object()); err != nil {
			return err
		}
		return a.cluster.setAddress(ctx, a.ingress(n), a.addresses[n])
	})
	return a
}

// measureBoth gives each program a BIND of its own. It stops those in c, and leaves its last ones there.
func (a *apps) measureBoth(ctx context.Context, c *cleanup) (ours, theirs appFigures) {
	peer := a.hasPeer("external-dns")
	var ourSite, theirSite site
	var ourApplies, ourPlans, theirApplies, theirPlans []cost
	progress("first applies and plans of %d Ingresses", len(a.addresses))
	for range a.runs { // interleaved, so that a drift in the machine's speed falls on both alike
		c.stop()
		ourSite = a.emptySite(c)
		ourApplies = append(ourApplies, a.once(ctx, ourSite, a.command("apply", "--yes")))
		ourPlans = append(ourPlans, a.once(ctx, ourSite, a.command("plan", "--detailed-exitcode")))
		if peer {
			theirSite = a.emptySite(c)
			theirApplies = append(theirApplies, a.once(ctx, theirSite, externalDNS(a.cluster, theirSite, "--once")))
			serial := theirSite.serial(ingressZone)
			theirPlans = append(theirPlans, a.once(ctx, theirSite, externalDNS(a.cluster, theirSite, "--once")))
			expect(theirSite.serial(ingressZone) == serial, "external-dns changed a zone that it had just written")
		}
	}
	progress("Zonegate's config.yaml and zones are in %s", ourSite.dir)
	ours = appFigures{apply: median(ourApplies), plan: median(ourPlans), moves: a.zonegateMoves(ctx, ourSite)}
	if peer {
		theirs = appFigures{apply: median(theirApplies), plan: median(theirPlans), moves: a.externalDNSMoves(ctx, theirSite)}
	}
	return ours, theirs
}

// measureDNSControl gives DNSControl, which reads no cluster, the same records in its file. A move is
// then an edit of that file and a push.
func (a *apps) measureDNSControl(ctx context.Context) appFigures {
	if !a.hasPeer("dnscontrol") {
		return appFigures{}
	}
	var c cleanup
	defer c.stop()
	s, all := a.emptySite(&c), a.entries()
	var figures appFigures
	figures.apply = pushWithDNSControl(ctx, s, ingressZone, all)
	figures.plan = previewWithDNSControl(ctx, s, ingressZone, all)
	all[0].value = all[1].value
	move := pushWithDNSControl(ctx, s, ingressZone, all)
	figures.moves = moveFigures{cpu: move.CPU, peak: move.Peak}
	return figures
}

// ingress is the nth Ingress. Each namespace has a team, which holds the names under its own label.
func (a *apps) ingress(n int) ingress {
	name, team := fmt.Sprint("app-", n), teamName(n%a.namespaces)
	return ingress{namespace: team, name: name, host: record.Name(name+"."+team+".") + ingressZone}
}

func (a *apps) files() map[string]string {
	files := map[string]string{}
	policy := fmt.Sprintf("zones: {%s: {providers: bind, ownership: shared}}\nteams:\n", ingressZone)
	for team := range a.namespaces {
		policy += fmt.Sprintf("  %[1]s: {names: %[1]s.%[2]s, namespaces: %[1]s}\n", teamName(team), ingressZone)
		files["zones/"+teamName(team)+".yaml"] = fmt.Sprintf("zones:\n  %s:\n    discover: [{kind: Ingress}]\n", ingressZone)
	}
	files["zones/_policy.yaml"] = policy
	return files
}

// emptySite starts a BIND with the zone empty, and writes Zonegate's files beside it.
func (a *apps) emptySite(c *cleanup) site {
	s := a.newSite(bindtest.Zone{Name: ingressZone})
	c.atStop(s.Stop)
	writeFiles(s.dir, a.files())
	write(s.dir+"/config.yaml", fmt.Sprintf("owner: bench\ncluster: {kubeconfig: %q}\n%s", a.cluster.Kubeconfig, s.providers()))
	return s
}

// once measures a command that must leave the zone as the Ingresses ask.
func (a *apps) once(ctx context.Context, s site, command []string) cost {
	spent := measure(ctx, s.dir, command...)
	a.expectZone(s)
	return spent
}

func (a *apps) expectZone(s site) { s.expectZone(ingressZone, a.entries(), len(a.addresses)) }

// entries are the sets that the Ingresses ask for.
func (a *apps) entries() []entry {
	all := make([]entry, len(a.addresses))
	for n, address := range a.addresses {
		all[n] = entry{label: strings.TrimSuffix(string(a.ingress(n).host), "."+string(ingressZone)), typ: record.A, value: address}
	}
	return all
}

// zonegateMoves runs the controller as it is shipped: with a forge, the leader election, its state in
// the cluster and the status objects. Only the resync is put off, as is external-dns's.
func (a *apps) zonegateMoves(ctx context.Context, s site) moveFigures {
	var c cleanup
	defer c.stop()
	f := a.newForge(a.files())
	c.atStop(f.close)
	in := a.installWith(ctx, &c, f, "resync: 1h\n"+a.cluster.home(ctx)+s.providers())
	in.awaitInSync(ctx)
	if a.profile != "" {
		in.awaitIdle(ctx)
		c.atStop(in.profile(must(filepath.Abs(fmt.Sprint(a.profile, ".", len(a.addresses))))).stop)
	}
	return a.measureMoves(ctx, s, in.process, a.moves)
}

// externalDNSMoves makes fewer moves, as each takes seconds and dwarfs the noise.
func (a *apps) externalDNSMoves(ctx context.Context, s site) moveFigures {
	p := startProcess(s.dir, externalDNS(a.cluster, s, "--events", "--interval=1h")...)
	defer p.stop()
	return a.measureMoves(ctx, s, p, min(a.moves, 7))
}

// measureMoves gives the mean CPU time of a move and the median delay. What the process uses in as
// long a time without moves is taken off.
func (a *apps) measureMoves(ctx context.Context, s site, p *process, count int) moveFigures {
	progress("%d moves among %d Ingresses under %s", count, len(a.addresses), filepath.Base(p.cmd.Path))
	for range 2 { // the start may pick up the first of these, so only the second shows that it is over
		a.move(ctx, s, p)
	}
	idleShare := p.idleShare(ctx)

	var delays []time.Duration
	before, start := p.cpu(), time.Now()
	for range count {
		delays = append(delays, a.move(ctx, s, p))
		sleep(ctx, afterMove)
	}
	p.awaitIdle(ctx)
	total, idle := p.cpu()-before, time.Duration(idleShare*float64(time.Since(start)))
	progress("they took %s of CPU, of which %s is what idling takes", duration(total), duration(idle))
	a.expectZone(s)
	return moveFigures{cpu: (total - idle) / time.Duration(count), untilInDNS: percentile(50, delays), peak: p.peakMemory()}
}

// move gives one Ingress a new address, and returns how long that takes to reach DNS.
func (a *apps) move(ctx context.Context, s site, p *process) time.Duration {
	a.moved++
	n := a.moved * 137 % len(a.addresses)
	a.addresses[n] = address(len(a.addresses) + a.moved)
	start := time.Now()
	check(a.cluster.setAddress(ctx, a.ingress(n), a.addresses[n]))
	p.await(ctx, "an Ingress to reach DNS", poll, func() bool { return s.answers(a.ingress(n).host, a.addresses[n]) })
	return time.Since(start)
}
