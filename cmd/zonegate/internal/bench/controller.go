//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/render/cluster/kubetest"
)

const (
	samples  = 40
	poll     = 5 * time.Millisecond
	idleTime = time.Minute
)

func (b *bench) controllers(ctx context.Context) {
	kube := must(kubetest.Launch(ctx))
	defer kube.Close()
	check(kube.Apply(ctx, string(must(os.ReadFile("deploy/base/dnssync-crd.yaml")))))
	for _, teams := range []int{20, 200} {
		e := &estate{teams: teams, kube: kube}
		fmt.Printf("\nController: %d teams, %d zones, %d record sets, %d Ingresses, %d open pull requests\n",
			teams, teams*zonesPerTeam, teams*zonesPerTeam*(setsInFile+ingressesPerZone), e.ingresses(), teams/2)
		func() {
			defer e.stop()
			e.start(ctx, b)
			if teams == 200 {
				e.resync(ctx)
				e.idle(ctx)
			}
			e.latencies(ctx)
			if teams == 200 {
				e.burst(ctx)
				e.soak(ctx, b.soak)
			}
			fmt.Printf("  peak memory                    %.0f MiB\n", e.memory("VmHWM"))
		}()
	}
}

// metric sums the controller's series that start with the name, less "zonegate_", and hold the parts.
func (e *estate) metric(name string, parts ...string) float64 {
	response, err := http.Get(e.metrics)
	check(err)
	defer response.Body.Close()
	return sumSeries(string(must(io.ReadAll(response.Body))), "zonegate_"+name, parts...)
}

func sumSeries(exposition, name string, parts ...string) (sum float64) {
	for line := range strings.Lines(exposition) {
		if strings.HasPrefix(line, name) && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
			sum += must(strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64))
		}
	}
	return sum
}

func (e *estate) calls(operation string) float64 {
	return e.metric("provider_request_duration_seconds_count", `provider="bind"`, `operation="`+operation+`"`)
}

// clusterWrites counts the writes to the kinds that Zonegate keeps, the Lease aside.
func (e *estate) clusterWrites(ctx context.Context) (writes float64) {
	exposition := string(must(e.client.RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)))
	for _, resource := range []string{"configmaps", "dnssyncs", "events"} {
		for _, verb := range []string{"POST", "PUT", "PATCH", "APPLY", "DELETE"} {
			writes += sumSeries(exposition, "apiserver_request_total{", `resource="`+resource+`"`, `verb="`+verb+`"`)
		}
	}
	return writes
}

// awaitQuiet waits for the Events of the first sync to have been written.
func (e *estate) awaitQuiet(ctx context.Context) {
	last := -1.0
	e.await(ctx, "quiet", 4*time.Second, func() bool {
		before := last
		last = e.clusterWrites(ctx)
		return last == before
	})
}

func (e *estate) procFile(name string) string {
	return string(must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", e.process.Process.Pid, name))))
}

func (e *estate) memory(field string) float64 {
	_, rest, _ := strings.Cut(e.procFile("status"), field+":")
	return must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) / 1024
}

func (e *estate) cpu() time.Duration {
	const tick = 10 * time.Millisecond
	_, rest, _ := strings.Cut(e.procFile("stat"), ") ")
	fields := strings.Fields(rest)
	return time.Duration(must(strconv.Atoi(fields[11]))+must(strconv.Atoi(fields[12]))) * tick
}

// resync waits for every zone to be looked at again.
func (e *estate) resync(ctx context.Context) {
	versions, reads := e.calls("version"), e.calls("read")
	e.await(ctx, "a resync", time.Second, func() bool { return e.calls("version")-versions >= float64(e.teams*zonesPerTeam) })
	fmt.Printf("  one resync                     %.0f SOA queries, %.0f zone listings\n", e.calls("version")-versions, e.calls("read")-reads)
}

func (e *estate) idle(ctx context.Context) {
	e.awaitQuiet(ctx)
	// The first read of anything after a write to it cannot be conditional, so one poll goes before.
	polls := e.metric("git_request_duration_seconds_count", `"fetch_pulls"`)
	e.await(ctx, "a poll", time.Second, func() bool { return e.metric("git_request_duration_seconds_count", `"fetch_pulls"`) > polls })
	writes, clusterWrites, cpu := e.calls("write"), e.clusterWrites(ctx), e.cpu()
	e.github.ResetCounts()
	time.Sleep(idleTime)
	share, counts := 100*ratio(e.cpu()-cpu, idleTime), e.github.Counts()
	fmt.Printf("  idle for %v                  %.2f%% of a core; writes: %.0f DNS, %d forge, %.0f cluster; %d of %d GitHub requests answered 304\n",
		idleTime, share, e.calls("write")-writes, counts.Writes, e.clusterWrites(ctx)-clusterWrites, counts.NotModified, counts.Requests)
}

// change takes one record through a pull request, for a team that has no other open. Each clock
// starts when the forge has delivered its webhook.
func (e *estate) change(ctx context.Context) (toComment, toDNS time.Duration) {
	e.edits++
	team, to := e.teams/2+e.edits%(e.teams/2), address(e.edits)
	number := must(e.github.OpenPull("Move a host", teamFile(team, to)))
	start := time.Now()
	e.await(ctx, "a comment", poll, func() bool { return len(e.github.Comments(number)) == 1 })
	toComment = time.Since(start)
	must(e.github.Merge(number, gittest.Squash))
	start = time.Now()
	e.await(ctx, "a merge to reach DNS", poll, func() bool { return e.answers("host-0."+zoneName(team*zonesPerTeam), to) })
	return toComment, time.Since(start)
}

func (e *estate) follow(ctx context.Context) time.Duration {
	e.edits++
	n, to, start := e.edits*137%e.ingresses(), address(e.edits), time.Now()
	check(e.moveIngress(ctx, n, to))
	_, _, host := ingress(n)
	e.await(ctx, "an Ingress to reach DNS", poll, func() bool { return e.answers(host, to) })
	return time.Since(start)
}

// latencies are measured while a second provider hangs.
func (e *estate) latencies(ctx context.Context) {
	must(e.github.Merge(must(e.github.OpenPull("Add a slow zone", map[string]string{"zones/_policy.yaml": e.policy(true)})), gittest.Squash))
	e.awaitQuiet(ctx)
	const planned = "pull_request_plan_duration_seconds_count"
	plans, reads, writes := e.metric(planned), e.calls("read"), e.calls("write")
	e.github.ResetCounts()
	var comments, merges, follows []time.Duration
	for range samples {
		toComment, toDNS := e.change(ctx)
		comments, merges = append(comments, toComment), append(merges, toDNS)
		time.Sleep(300 * time.Millisecond)
	}
	fmt.Printf("  for each merged change         %.1f plans, %.1f forge writes, %.1f zone listings, %.1f DNS writes\n", (e.metric(planned)-plans)/samples,
		float64(e.github.Counts().Writes)/samples, (e.calls("read")-reads)/samples, (e.calls("write")-writes)/samples)
	for range samples {
		follows = append(follows, e.follow(ctx))
		time.Sleep(100 * time.Millisecond)
	}
	fmt.Printf("  95th percentile                webhook to comment %v, merge to DNS %v, Ingress to DNS %v\n",
		percentile95(comments), percentile95(merges), percentile95(follows))
}

func (e *estate) burst(ctx context.Context) {
	const count = 1000
	e.edits++
	writes, to, start := e.calls("write"), address(e.edits), time.Now()
	inParallel(count, func(n int) error { return e.moveIngress(ctx, n, to) })
	sent := time.Now()
	for n := count - 1; n >= 0; n-- {
		_, _, host := ingress(n)
		e.await(ctx, "a burst to reach DNS", poll, func() bool { return e.answers(host, to) })
	}
	fmt.Printf("  %d Ingress changes in %.1f s   %.0f DNS writes to %d zones; all seen in DNS %.1f s after the last\n",
		count, sent.Sub(start).Seconds(), e.calls("write")-writes, count/ingressesPerZone, time.Since(sent).Seconds())
}

// soak changes two Ingresses a second, and merges a pull request every five seconds.
func (e *estate) soak(ctx context.Context, length time.Duration) {
	const quarters = 4
	for quarter := 1; quarter <= quarters && length > 0; quarter++ {
		versions, reads, writes := e.calls("version"), e.calls("read"), e.calls("write")
		var resident []float64
		var clone float64
		ticker := time.NewTicker(500 * time.Millisecond)
		for tick, end := 0, time.Now().Add(length/quarters); time.Now().Before(end); tick++ {
			<-ticker.C
			if e.follow(ctx); tick%10 == 0 {
				e.change(ctx)
				resident, clone = append(resident, e.memory("VmRSS")), max(clone, sizeMiB(e.dir+"/state"))
			}
		}
		ticker.Stop()
		slices.Sort(resident)
		fmt.Printf("  soak to %-10v             %.0f MiB median, %.0f most; clone at most %.1f MiB; %.0f SOA queries, %.0f listings, %.0f writes\n",
			length*time.Duration(quarter)/quarters, resident[len(resident)/2], slices.Max(resident), clone,
			e.calls("version")-versions, e.calls("read")-reads, e.calls("write")-writes)
	}
}

// sizeMiB passes over files that go while it looks, as the controller may be replacing its clone.
func sizeMiB(dir string) (size float64) {
	check(filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += float64(info.Size()) / (1 << 20)
			}
		}
		return nil
	}))
	return size
}
