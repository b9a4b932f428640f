package controller_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// pinFor pins a host of a.com to an answer such as "A 192.0.2.7".
func (w *world) pinFor(length time.Duration, host, answer string) {
	w.Helper()
	value := answerSet(host, answer)
	request := reconcile.PinRequest{
		Target: reconcile.Target{Zone: "a.com", Provider: "p"}, Value: value, Owner: "prod",
		Pin: reconcile.Pin{Name: value.Name, Until: time.Now().Add(length), Reason: "outage"},
	}
	if _, err := request.Write(w.Context(), w.p.memory, w.p.memory.Sets("a.com")); err != nil {
		w.Fatal(err)
	}
}

func frozenPolicy(length time.Duration) string {
	return policy + fmt.Sprintf("freeze: {until: %s, reason: sale}\n", time.Now().Add(length).UTC().Format(time.RFC3339))
}

func TestPinEndsOnTimeWhileGitHasNeverAnswered(t *testing.T) {
	inWorld(t, func(w *world) {
		w.pinFor(7*time.Minute, "www", "CNAME other.example.net.")
		w.pinFor(7*time.Minute, "extra", "A 192.0.2.7")
		w.git.set(down)
		w.restart()
		w.wait(7*time.Minute - 5*time.Second)
		w.wantLive("extra=192.0.2.7")
		w.wait(10 * time.Second)
		// A deletion that nothing replaces waits for Git, since the state may be old.
		w.wantLive("extra=192.0.2.7 www")
		w.git.set(up)
		w.notify()
		w.wantLive("www")
		if sets := w.p.memory.Sets("a.com"); len(sets) != 2 {
			w.Errorf("want only www and its mark, got %v", sets)
		}
	})
}

func TestOnlyTheMergeThatAPinKeepsBackIsPending(t *testing.T) {
	inWorld(t, func(w *world) {
		number := w.review(teamA("www", "api"))
		w.pinFor(time.Hour, "www", "A 192.0.2.7")
		w.merge(number)
		w.wantLastVerdict(w.tip, gitsync.Success)

		withWWW := func(address string) files {
			return files{"a": strings.Replace(teamA("www", "api")["a"], "192.0.2.1", address, 1)}
		}
		number = w.review(withWWW("192.0.2.8"))
		w.wantComment(number, 1, "pinned", "192.0.2.8")
		w.merge(number)
		w.wantLastVerdict(w.tip, gitsync.Pending)
		w.wantComment(number, 2, "pinned")

		w.land(withWWW("192.0.2.7"))
		w.wantLastVerdict(w.tip, gitsync.Success)
		w.wantLive("api www=192.0.2.7")
	})
}

func TestPinThatArrivesDuringALongApply(t *testing.T) {
	inWorld(t, func(w *world) {
		hosts := []string{"www"}
		for i := range 20 {
			hosts = append(hosts, fmt.Sprint("h", i))
		}
		w.p.writes.slow(time.Second)
		w.land(files{"a": strings.Replace(teamA(hosts...)["a"], "192.0.2.1", "192.0.2.2", 1)})
		// The pin keeps what is live, so the provider's own check of the old value would not stop the update.
		w.pinFor(time.Hour, "www", "A 192.0.2.1")
		w.wait(10 * time.Minute)
		if got := answerAt(w.p, "www") + ", " + answerAt(w.p, "h9"); got != "A 192.0.2.1, A 192.0.2.1" {
			w.Errorf("www and h9 are %s", got)
		}
		w.wantLastVerdict(w.tip, gitsync.Pending)
	})
}

func TestFreezeFailsAPullRequestUntilItEnds(t *testing.T) {
	inWorld(t, func(w *world) {
		w.wantComment(w.review(files{"_policy": frozenPolicy(time.Hour)}), 1, "DNS is frozen until", "sale")
		w.merge(w.numbered)
		number, fork := w.review(teamA("www", "api")), w.propose(teamA("www", "blog"), true)
		w.notify()
		w.wantLastVerdict(w.head(number), gitsync.Failure)
		w.wantLastVerdict(w.head(fork), gitsync.Failure)
		w.wantComment(number, 1, "would be held", "frozen", "zones/_policy.yaml")
		w.wait(time.Hour + 2*time.Minute)
		w.wantLastVerdict(w.head(number), gitsync.Success)
		w.wantLastVerdict(w.head(fork), gitsync.Success)
	})
}

func TestOnlyThePolicyReleasesAFrozenChange(t *testing.T) {
	inWorld(t, func(w *world) {
		frozen := frozenPolicy(time.Hour)
		w.land(files{"_policy": frozen})
		w.land(teamA("www", "api"))
		w.wantProblem(record.CodeFrozen, true)
		approval := w.approval()
		w.wantComment(w.review(teamA("www", "api").headed(approval)), 1, "during a freeze")
		w.merge(w.numbered)
		w.wantLive("www")
		number := w.review(files{"_policy": frozen + approval + "\n"})
		w.wantLastVerdict(w.head(number), gitsync.Success)
		w.merge(number)
		w.wantLive("api www")
	})
}

func TestGuardOutlastsTheFreeze(t *testing.T) {
	inWorld(t, func(w *world) {
		w.land(teamA("a", "b", "c"))
		w.land(files{"_policy": frozenPolicy(time.Hour)})
		w.land(teamA("d", "e", "f", "g"))
		w.wantProblem(record.CodeDeleteGuard, true)
		w.restart()
		w.wait(time.Hour - time.Minute)
		w.wantLive("a b c")
		w.wait(time.Minute)
		w.wantLive("a b c d e f g")
		w.wait(time.Hour)
		w.wantLive("a b c d e f g")
		w.land(teamA("d", "e", "f", "g").headed(w.approval()))
		w.wantLive("d e f g")
	})
}
