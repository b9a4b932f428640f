//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/monorepo"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

const monorepoZone record.Name = "monorepo.test"

// pushes is how many commits follow the start.
const pushes = 300

// monorepo measures a controller whose few zone files are in a large repository. There is no forge,
// because the stand-in needs seconds for each merge in a repository of this size.
func (b *bench) monorepo(ctx context.Context) {
	var c cleanup
	defer c.stop()
	size, all := cmp.Or(b.size, 30_000), entries(100)
	progress("generating %d commits", size)
	dir := must(os.MkdirTemp(b.dir, "monorepo"))
	repo := dir + "/repo.git"
	check(monorepo.Generate(ctx, repo, monorepo.Shape{Commits: size, Files: size, Zones: tree("zones", monorepoZone, "shared", all)}))
	packed := sizeOf(repo)
	git := newGitHost(dir)
	c.atStop(git.Close)
	s := b.newSite(bindtest.Zone{Name: monorepoZone})
	c.atStop(s.Stop)
	kube := newCluster(ctx)
	c.atStop(kube.Close)

	progress("starting on %s of Git", packed)
	config := fmt.Sprintf("git: {url: %q, interval: 100ms, requireMergedPR: false}\n", git.URL+"/repo.git") + kube.home(ctx) + s.providers()
	start := time.Now()
	in := b.install(ctx, &c, config)
	in.awaitInSync(ctx)
	started := cost{CPU: in.cpu(), Wall: time.Since(start), Peak: in.peakMemory()}
	fetchedAtStart := byteCount(git.sent.Load())
	s.expectZone(monorepoZone, all, len(all))

	// Each push changes a record too, so that DNS shows when it has been fetched, and no two share a fetch.
	progress("%d pushes", pushes)
	for push := range pushes {
		all[0].value = address(push)
		files := tree("zones", monorepoZone, "shared", all)
		files[fmt.Sprintf("services/new/file-%d.txt", push)] = strings.Repeat(fmt.Sprintf("a line of push %d\n", push), 100)
		check(monorepo.Push(ctx, repo, "Move a host", files))
		in.await(ctx, "a push to reach DNS", poll, func() bool { return s.answers("host-0."+monorepoZone, all[0].value) })
	}
	s.expectZone(monorepoZone, all, len(all))

	heading(fmt.Sprintf("A monorepo of %s commits and %[1]s files", number(size)))
	fmt.Printf("\nThe repository has %s, packed.\n", packed)
	table("", "The start", fmt.Sprintf("%d later pushes", pushes))
	row("Elapsed", duration(started.Wall), "")
	row("CPU", duration(started.CPU), "") // that of the pushes would mostly be the fast polling
	row("Fetched", fetchedAtStart.String(), (byteCount(git.sent.Load()) - fetchedAtStart).String())
	row("Peak memory by its end", started.Peak.String(), in.peakMemory().String())
}
