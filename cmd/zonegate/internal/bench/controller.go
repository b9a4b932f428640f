//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/zonegate/zonegate/gitsync/gittest"
)

// samples is how many changes of each kind are timed.
const samples = 40

type latencies struct {
	comment, merge, ingress time.Duration
	// perMerge says what one pull request cost, through to its merge.
	perMerge string
}

// controllers measures a small estate and a large one, and ends with the soak of the large one.
func (b *bench) controllers(ctx context.Context) {
	var c cleanup
	defer c.stop()
	teams := max(cmp.Or(b.size, 100_000)/setsPerTeam, 2)
	small := b.newEstate(ctx, &c, max(teams/10, 2))
	smallTimes := small.latencies(ctx)
	smallPeak := small.peakMemory()
	c.stop()

	large := b.newEstate(ctx, &c, teams)
	resync := large.resync(ctx)
	idle := large.idle(ctx)
	largeTimes := large.latencies(ctx)
	burst := large.burst(ctx)
	progress("before the soak: %+v, first sync %s, peak %s. %s %s %s", largeTimes, duration(large.firstSync), large.peakMemory(), resync, idle, burst)
	soak := large.soak(ctx, b.soak)

	heading("Many teams and small zones")
	table("", "Small", "Large")
	row("Webhook to comment", duration(smallTimes.comment), duration(largeTimes.comment))
	row("Merge to DNS", duration(smallTimes.merge), duration(largeTimes.merge))
	row("Ingress change to DNS", duration(smallTimes.ingress), duration(largeTimes.ingress))
	row("A pull request that changes one record, through to its merge", smallTimes.perMerge, largeTimes.perMerge)
	row("First sync, from empty zones", duration(small.firstSync), duration(large.firstSync))
	row("Peak memory", smallPeak.String(), large.peakMemory().String())
	table("On the large estate", "Cost")
	row("A resync with no drift", resync)
	row("An idle minute between resyncs", idle)
	row("A burst of Ingress changes", burst)
	if b.soak > 0 {
		row(fmt.Sprintf("%.3g minutes of two Ingress changes a second and a merge every five", b.soak.Minutes()), soak)
	}
}

// awaitQuiet waits for the Events of the first sync to have been written.
func (e *estate) awaitQuiet(ctx context.Context) {
	last := -1
	e.await(ctx, "quiet", 4*time.Second, func() bool {
		before := last
		last = e.cluster.statusWrites(ctx)
		return last == before
	})
}

// resync waits for every zone to be looked at again.
func (e *estate) resync(ctx context.Context) string {
	progress("waiting for a resync")
	versions, reads := e.calls("version"), e.calls("read")
	e.await(ctx, "a resync", time.Second, func() bool { return e.calls("version")-versions >= e.zones() })
	return fmt.Sprintf("%s SOA queries and %s zone listings.", number(e.calls("version")-versions), number(e.calls("read")-reads))
}

func (e *estate) idle(ctx context.Context) string {
	progress("an idle minute")
	e.awaitQuiet(ctx)
	// The first read of anything after a write to it cannot be conditional, so one poll goes before.
	polls := func() int { return e.metric("git_request_duration_seconds_count", `operation="fetch"`) }
	before := polls()
	e.await(ctx, "a poll", time.Second, func() bool { return polls() > before })
	e.awaitIdle(ctx)
	writes, statusWrites := e.calls("write"), e.cluster.statusWrites(ctx)
	e.github.ResetCounts()
	cpu := e.cpu()
	sleep(ctx, time.Minute)
	share, counts := 100*ratio(e.cpu()-cpu, time.Minute), e.github.Counts()
	return fmt.Sprintf("%.1f%% of a core. %d writes to DNS, %d to the forge and %d to the cluster, the Lease aside. GitHub answers %d of its %d requests with 304.",
		share, e.calls("write")-writes, counts.Writes, e.cluster.statusWrites(ctx)-statusWrites, counts.NotModified, counts.Requests)
}

// change takes one record through a pull request, for a team that has no other open. Each clock
// starts when the forge has delivered its webhook.
func (e *estate) change(ctx context.Context) (toComment, toDNS time.Duration) {
	e.edits++
	team, to := e.teams/2+e.edits%(e.teams/2), address(e.edits)
	pull := must(e.github.OpenPull("Move a host", teamFile(team, to)))
	start := time.Now()
	e.await(ctx, "a comment", poll, func() bool { return e.github.shows(pull, to) })
	toComment = time.Since(start)
	must(e.github.Merge(pull, gittest.Squash))
	start = time.Now()
	e.await(ctx, "a merge to reach DNS", poll, func() bool { return e.bind.answers("host-0."+zoneName(team*zonesPerTeam), to) })
	return toComment, time.Since(start)
}

func (e *estate) follow(ctx context.Context) time.Duration {
	e.edits++
	n, to, start := e.edits*137%e.ingresses(), address(e.edits), time.Now()
	check(e.moveIngress(ctx, n, to))
	e.await(ctx, "an Ingress to reach DNS", poll, func() bool { return e.bind.answers(e.ingress(n).host, to) })
	return time.Since(start)
}

// latencies are measured while a second provider hangs.
func (e *estate) latencies(ctx context.Context) latencies {
	progress("timing %d merges and %[1]d Ingress changes", samples)
	e.github.merge(e.policy(true))
	e.awaitQuiet(ctx)
	plans, reads, changeReads, writes := e.metric(plansMetric), e.calls("read"), e.calls("read-changes"), e.calls("write")
	e.github.ResetCounts()
	var comments, merges, follows []time.Duration
	for range samples {
		toComment, toDNS := e.change(ctx)
		comments, merges = append(comments, toComment), append(merges, toDNS)
		sleep(ctx, 300*time.Millisecond)
	}
	mean := func(total int) float64 { return float64(total) / samples }
	perMerge := fmt.Sprintf("%.2g plan, %.2g forge writes, %.2g zone listings, %.2g reads of changes, %.2g DNS write",
		mean(e.metric(plansMetric)-plans), mean(e.github.Counts().Writes), mean(e.calls("read")-reads),
		mean(e.calls("read-changes")-changeReads), mean(e.calls("write")-writes))
	for range samples {
		follows = append(follows, e.follow(ctx))
		sleep(ctx, 100*time.Millisecond)
	}
	return latencies{comment: percentile(95, comments), merge: percentile(95, merges), ingress: percentile(95, follows), perMerge: perMerge}
}

// burst moves a tenth of the Ingresses as fast as the API server takes it.
func (e *estate) burst(ctx context.Context) string {
	e.edits++
	count := e.ingresses() / 10
	writes, to, start := e.calls("write"), address(e.edits), time.Now()
	inParallel(count, func(n int) error { return e.moveIngress(ctx, n, to) })
	sent := time.Now()
	for n := count - 1; n >= 0; n-- {
		e.await(ctx, "a burst to reach DNS", poll, func() bool { return e.bind.answers(e.ingress(n).host, to) })
	}
	arrived := time.Since(sent)
	return fmt.Sprintf("%s changes in %s, over %d zones, take %d DNS writes. All are in DNS %s after the last change.",
		number(count), duration(sent.Sub(start)), count/ingressesPerZone, e.calls("write")-writes, duration(arrived))
}

// soak changes two Ingresses a second, and merges a pull request every five seconds.
func (e *estate) soak(ctx context.Context, length time.Duration) string {
	if length <= 0 {
		return ""
	}
	const quarters = 4
	var medians []byteCount
	var clone byteCount
	ticker := time.NewTicker(500 * time.Millisecond)
	defer ticker.Stop()
	for quarter := range quarters {
		var resident []byteCount
		end := time.Now().Add(length / quarters)
		for tick := 0; tick == 0 || time.Now().Before(end); tick++ {
			<-ticker.C
			e.follow(ctx)
			if tick%10 == 0 {
				e.change(ctx)
				resident = append(resident, e.residentMemory())
				clone = max(clone, sizeOf(e.dir+"/state"))
			}
		}
		medians = append(medians, percentile(50, resident))
		progress("soak, quarter %d: median memory %s", quarter+1, medians[quarter])
	}
	return fmt.Sprintf("Median memory is %s in the first quarter and %s in the last. The clone reaches %s.", medians[0], medians[quarters-1], clone)
}

// sizeOf passes over files that go while it looks, as the controller may be replacing its clone.
func sizeOf(dir string) (size byteCount) {
	check(filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += byteCount(info.Size())
			}
		}
		return nil
	}))
	return size
}
