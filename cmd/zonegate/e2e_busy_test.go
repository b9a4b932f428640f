package main

import (
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitea/giteatest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/zones/record"
)

var busyPulls = flag.Int("busy.pulls", 0, "how many pull requests TestBusyRepository keeps open; with 0 it is skipped")

const (
	memoryCap    = 1 << 30
	hugeFileSize = 1127 << 20 // 1.1 GiB
)

// busy is a controller among a real Gitea, API server and BIND. All that it asks of Gitea passes a front.
type busy struct {
	installed
	gitea      *giteatest.Server
	front      *front
	controller *process
	peakMemory atomic.Int64
}

// TestBusyRepository takes some minutes, and needs Linux and git.
func TestBusyRepository(t *testing.T) {
	if *busyPulls == 0 {
		t.Skip("give -busy.pulls=50 to run this")
	}
	base, gitea := newRig(t, oneZone("example.com")), giteatest.Start(t)
	r := &busy{gitea: gitea, front: newFront(t, relayTo(t, gitea.APIURL))}
	t.Setenv("GITEA_TOKEN", gitea.Token)
	_, providers, _ := strings.Cut(base.config, "listen:")
	base.config = fmt.Sprintf(`owner: prod
git: {url: "%[1]s/%[2]s.git", interval: 2s}
forge: {type: gitea, repository: %[2]s, apiURL: "%[1]s/api/v1", token: {env: GITEA_TOKEN}}
listen:%[3]s`, r.front.url, gitea.Repository, providers)
	r.installed = install(base)
	gitea.Merge(gitea.OpenPull("Start", map[string]string{
		"zones/_policy.yaml": rigPolicy, "zones/team-a.yaml": fileIn("example.com", "discover: {kind: Ingress}"),
	}), gittest.Squash)
	var open []int
	for i := range *busyPulls {
		open = append(open, gitea.OpenPull("Change something", bystander(i)))
	}

	r.startCapped()
	defer func() { r.controller.end(syscall.SIGTERM) }()
	for _, number := range open {
		r.untilGiteaVerdict(number, gitsync.Success)
	}
	r.timed("pushes outside the directory", r.pushOutside)
	r.timed("huge files", r.proposeHugeFiles)
	r.timed("deleted Ingresses", r.deleteIngresses)
	t.Logf("peak resident memory: %d MiB", r.peakMemory.Load()>>20)
}

// startCapped starts the controller, and kills it if its peak resident memory passes the cap, as a pod's limit would.
func (r *busy) startCapped() {
	p := r.start("one", "run")
	r.controller = p
	peak := regexp.MustCompile(`VmHWM:\s*(\d+) kB`)
	measure := func() (bytes int64) {
		if match := peak.FindStringSubmatch(fileText(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))); match != nil {
			kilobytes, _ := strconv.ParseInt(match[1], 10, 64) // The pattern matches only digits.
			return kilobytes << 10
		}
		return 0
	}
	r.until("the memory to be measurable", func() bool { return measure() > 0 })
	watched := make(chan struct{})
	r.Cleanup(func() { <-watched })
	go func() {
		defer close(watched)
		for bytes := measure(); bytes > 0 && delay.Sleep(r.Context(), 10*time.Millisecond) == nil; bytes = measure() {
			r.peakMemory.Store(max(bytes, r.peakMemory.Load()))
			if bytes > memoryCap {
				r.Errorf("the controller was killed at %d MiB", bytes>>20)
				p.end(syscall.SIGKILL)
			}
		}
	}()
}

func (r *busy) untilGiteaVerdict(number int, want gitsync.Verdict) {
	r.Helper()
	r.until(fmt.Sprintf("the status of %d to be %s", number, want), func() bool {
		time.Sleep(200 * time.Millisecond) // Asking without a pause would slow Gitea down.
		return r.gitea.Status(number, rigStatus).Verdict == want
	})
}

func (r *busy) pushOutside() {
	r.untilPolled(r.front)
	r.front.forget()
	for i := range 100 {
		r.gitea.Commit("main", "Update an image", map[string]string{"apps/image.yaml": fmt.Sprint("tag: ", i)})
	}
	r.untilPolled(r.front)
	// Once a newer pull request has been checked, the controller has acted on all the pushes.
	number := r.gitea.OpenPull("Add a record", oneHost("newcomer"))
	r.untilGiteaVerdict(number, gitsync.Success)
	r.untilPolled(r.front)

	head := string(r.gitea.Head(number))
	requests := r.front.seen(func(c call) bool { return strings.HasPrefix(c.path, "/api/") })
	writes := r.front.seen(func(c call) bool {
		own := strings.HasSuffix(c.path, head) || strings.HasSuffix(c.path, fmt.Sprintf("/issues/%d/comments", number))
		return strings.HasPrefix(c.path, "/api/") && c.writes() && !own
	})
	r.Logf("100 pushes: %d writes, %d API requests, %d fetches", len(writes), len(requests), len(r.front.seen(wanting(""))))
	if len(writes) > 0 {
		r.Errorf("the pushes caused %d writes, such as %s", len(writes), writes[0])
	}
}

func (r *busy) proposeHugeFiles() {
	remote := value(url.Parse(r.gitea.CloneURL))(r)
	remote.User = url.UserPassword("bot", r.gitea.Token)
	work := r.TempDir()
	git := func(args ...string) {
		r.Helper()
		command := exec.Command("git", append([]string{"-C", work, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
		if output, err := command.CombinedOutput(); err != nil {
			r.Fatalf("git %s: %v\n%s", args[0], err, output)
		}
	}
	git("clone", remote.String(), ".")
	git("switch", "-c", "outside")
	putFile(r.T, filepath.Join(work, "video.bin"), "")
	r.check(os.Truncate(filepath.Join(work, "video.bin"), hugeFileSize))
	git("add", "video.bin")
	git("commit", "-m", "Add a video")
	git("switch", "-c", "inside")
	git("mv", "video.bin", "zones/huge.yaml")
	git("commit", "--amend", "-m", "Add records")
	git("push", "origin", "outside", "inside")

	outside, inside := r.gitea.OpenPullBetween("Add a video", "outside", "main"), r.gitea.OpenPullBetween("Add records", "inside", "main")
	for _, name := range []string{"before-restart", "after-restart"} {
		other := r.gitea.OpenPull("Add a record", oneHost("other-"+name))
		r.gitea.Merge(r.gitea.OpenPull("Add a record", oneHost(name)), gittest.Squash)
		r.untilDNS(record.Name(name+".example.com"), record.A, "192.0.2.1")
		r.untilGiteaVerdict(other, gitsync.Success)
		wantText(r.T, fmt.Sprint(r.gitea.Comments(other)), "1 to create")
		r.untilGiteaVerdict(inside, gitsync.Failure)
		wantText(r.T, fmt.Sprint(r.gitea.Comments(inside)), "too-large", "MiB")
		r.untilGiteaVerdict(outside, gitsync.Success)
		if team := r.status(r.controller).Teams[0]; team.Health != reconcile.Ready {
			r.Errorf("the team is %s: %v", team.Health, team.Reasons)
		}
		r.controller.end(syscall.SIGTERM)
		r.startCapped()
	}
	fetches := func(number int) int { return len(r.front.seen(wanting(r.gitea.Head(number)))) }
	r.Logf("fetches of the file outside: %d; inside: %d, with the comment %s", fetches(outside), fetches(inside), r.gitea.Comments(inside))
}

func (r *busy) deleteIngresses() {
	before := r.addresses("example.com")
	for i := range 60 {
		r.kube.Apply(fmt.Sprintf("{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: h%d, namespace: team-a}, spec: {rules: [{host: h%[1]d.example.com}]}}", i))
		r.kube.SetAddresses(fmt.Sprint("ingress/team-a/h", i), "192.0.2.80")
	}
	r.until("60 more sets", func() bool { return r.addresses("example.com") == before+60 })
	for i := range 60 {
		r.kube.Delete(fmt.Sprint("ingress/team-a/h", i))
		time.Sleep(200 * time.Millisecond) // This is the pace of kubectl delete --all.
	}
	time.Sleep(2 * time.Minute) // This is the default of deleteAfter.
	held := func() int { return heldDeletions(r.status(r.controller).Changes)["team-a"] }
	left := func() int { return r.addresses("example.com") - before }
	r.until("each set to be held or gone", func() bool { return held() == left() })
	r.Logf("60 Ingresses deleted: %d sets are live, %d deletions are held", left(), held())
	if left() != 60 {
		r.Errorf("%d sets were deleted", 60-left())
	}
}
