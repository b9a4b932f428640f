package controller_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller"
	"github.com/zonegate/zonegate/zones/record"
)

// reviewedPolicy has alice, the one member of o/a, for team a, and bob for team b.
const reviewedPolicy = "admins: '@root'\nzones: {a.com: {providers: p}, b.com: {providers: q}}\n" +
	"teams:\n  a: {names: a.com, reviewers: ['@o/a', a@example.com]}\n  b: {names: b.com, reviewers: '@bob'}\n"

// reviewForge is a fakeForge with a history, reviews and teams. Its fields are guarded by the fakeForge's lock.
type reviewForge struct {
	*fakeForge
	reviews, teams link
	approvers      map[int][]string
	updated        map[int]time.Time
	teamsHidden    bool
	// cloneIsEmpty is true for a new pod, until it has fetched.
	cloneIsEmpty bool
	links        gitsync.Links
}

func (f *reviewForge) Links() gitsync.Links {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.links
}

func (f *reviewForge) Fetch(ctx context.Context) (gitsync.Hash, error) {
	return answer(ctx, &f.git, &f.mu, func() gitsync.Hash { f.cloneIsEmpty = false; return f.tip })
}

func (f *reviewForge) Snapshot(hash gitsync.Hash) (gitsync.Snapshot, error) {
	if _, err := f.Link(hash); err != nil {
		return gitsync.Snapshot{}, err
	}
	return f.fakeForge.Snapshot(hash)
}

func (f *reviewForge) Link(hash gitsync.Hash) (gitsync.Link, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	c, exists := f.commits[hash]
	if !exists || f.cloneIsEmpty {
		return gitsync.Link{}, gitsync.ErrNotFetched
	}
	link := gitsync.Link{Commit: gitsync.Commit{Hash: hash}, ChangesZones: !maps.Equal(c.files, f.commits[c.parent].files)}
	if c.parent != "" {
		link.Parents = []gitsync.Hash{c.parent}
	}
	link.Time = time.Unix(1, 0)
	return link, nil
}

func (f *reviewForge) IsAncestor(older, newer gitsync.Hash) (bool, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for newer != "" && newer != older {
		newer = f.commits[newer].parent
	}
	return newer != "", nil
}

func (f *reviewForge) Approvals(ctx context.Context, number int) (gitsync.Approvals, error) {
	return answer(ctx, &f.reviews, &f.mu, func() gitsync.Approvals {
		head := f.open[number].Head
		for _, c := range f.commits {
			if c.merged != nil && c.merged.Number == number {
				head = c.merged.Head
			}
		}
		return gitsync.Approvals{Head: gitsync.Ref{Commit: head}, Users: f.approvers[number]}
	})
}

func (f *reviewForge) IsMember(ctx context.Context, team, user string) (bool, error) {
	hidden, err := answer(ctx, &f.teams, &f.mu, func() bool { return f.teamsHidden })
	if hidden {
		err = fmt.Errorf("@%s: %w", team, gitsync.ErrTeamHidden)
	}
	return err == nil && team == "o/a" && user == "alice", err
}

func (f *reviewForge) PullUpdates(ctx context.Context) (map[int]time.Time, error) {
	return answer(ctx, &f.forge, &f.mu, func() map[int]time.Time { return maps.Clone(f.updated) })
}

func (f *reviewForge) ChangedPaths(context.Context, gitsync.Pull) ([]string, bool, error) {
	return nil, false, nil
}

// CommitSubjects gives each pull request commits with the subject that all commits have, so that a direct push before its merge
// looks like one of its own that was rebased.
func (f *reviewForge) CommitSubjects(context.Context, gitsync.Pull) ([]string, bool, error) {
	return []string{"", "", ""}, true, nil
}

// reviewWorld is a world in which reviews have just been required.
type reviewWorld struct {
	*world
	host     *reviewForge
	required bool
}

func inReviewWorld(t *testing.T, test func(w *reviewWorld)) {
	inWorld(t, func(w *world) {
		w.land(files{"_policy": reviewedPolicy})
		r := &reviewWorld{world: w, required: true}
		r.host = &reviewForge{fakeForge: w.fakeForge, approvers: map[int][]string{}, updated: map[int]time.Time{}}
		r.restart()
		test(r)
	})
}

// restart starts a new pod, which has the state and no clone.
func (w *reviewWorld) restart() {
	w.stop()
	w.locked(func() { w.host.cloneIsEmpty = true })
	ctx, cancel := context.WithCancel(w.Context())
	c, done := controller.New(controller.Options{
		Owner: "prod", Repo: w.host, Forge: w.host, RequireMergedPR: true, RequireReview: w.required, Store: w.store,
		Providers: w.fronts, DetectWAN: w.sources.detect,
	}), make(chan struct{})
	w.controller, w.stop = c, func() { cancel(); <-done }
	go func() { defer close(done); c.Run(ctx) }()
	w.wait(time.Second)
}

func (w *reviewWorld) loseState() {
	w.stop()
	w.store.data = nil
	w.restart()
}

func (w *reviewWorld) setApprovers(number int, users ...string) {
	w.locked(func() { w.host.approvers[number], w.host.updated[number] = users, time.Now().Truncate(time.Second) })
}

func (w *reviewWorld) hideTeams(hidden bool) { w.locked(func() { w.host.teamsHidden = hidden }) }

func (w *reviewWorld) landApproved(edit files, users ...string) int {
	number := w.review(edit)
	w.setApprovers(number, users...)
	w.merge(number)
	return number
}

func (w *reviewWorld) wantCheck(number int, verdict gitsync.Verdict, part string) {
	w.Helper()
	head := w.head(number)
	var got gitsync.Status
	w.locked(func() { got = last(w.statuses[head]) })
	if got.Verdict != verdict || !strings.Contains(got.Description, part) {
		w.Fatalf("want %s with %q; got %v and\n%s", verdict, part, got, last(w.written(number)))
	}
}

func (w *reviewWorld) wantSaid(number int, part string, want bool) {
	w.Helper()
	if comment := last(w.written(number)); strings.Contains(comment, part) != want {
		w.Fatalf("want %q to be %v in:\n%s", part, want, comment)
	}
}

func TestTheCheckFollowsTheReviews(t *testing.T) {
	inReviewWorld(t, func(w *reviewWorld) {
		number := w.review(teamA("www", "new"))
		w.wantCheck(number, gitsync.Failure, "a's files needs the approval of @o/a or @root (an e-mail address cannot be checked: a@example.com)")
		w.wait(time.Minute)
		asked := w.host.reviews.count()
		w.wait(3 * time.Minute)
		if got := w.host.reviews.count() - asked; got > 0 {
			t.Errorf("six idle polls read the reviews %d times", got)
		}

		w.setApprovers(number, "alice")
		w.wait(31 * time.Second)
		w.wantCheck(number, gitsync.Success, "")

		// The second change is in the same second as the first, so the pull request's time does not show it.
		w.setApprovers(number, "bob")
		w.controller.Wake()
		w.wait(100 * time.Millisecond)
		w.wantCheck(number, gitsync.Failure, "")
		w.locked(func() { w.host.approvers[number] = []string{"root"} })
		w.wait(3 * time.Second)
		w.wantCheck(number, gitsync.Success, "")

		w.hideTeams(true)
		w.setApprovers(number, "alice")
		w.notify()
		w.wantCheck(number, gitsync.Pending, "not known")
		w.hideTeams(false)
		w.wait(time.Minute)
		w.wantCheck(number, gitsync.Success, "")
	})
}

func TestWhoMustApprove(t *testing.T) {
	newTeam := files{"_policy": reviewedPolicy + "  c: {names: c.a.com, reviewers: '@carol'}\n", "c": zoneFile("a.com", "www.c")}
	renamed := files{"a": "", "b/moved": zoneFile("a.com", "www")}
	for name, c := range map[string]struct {
		edit            files
		approver, needs string
	}{
		"a new team":      {edit: newTeam, approver: "carol", needs: "c's files needs the approval of @root"},
		"a removed file":  {edit: files{"a": ""}, approver: "bob", needs: "a's files needs"},
		"a renamed file":  {edit: renamed, approver: "bob", needs: "a's files needs"},
		"a broken policy": {edit: files{"_policy": "zones: ["}, approver: "alice", needs: "the policy needs the approval of @root"},
	} {
		t.Run(name, func(t *testing.T) {
			inReviewWorld(t, func(w *reviewWorld) {
				number := w.propose(c.edit, false)
				w.setApprovers(number, c.approver)
				w.notify()
				w.wantSaid(number, c.needs, true)
				w.merge(number)
				w.wantSaid(number, "is not applied", true)
				w.wantProblem(record.CodeUnreviewed, true)
				w.wantLive("www")

				// The other teams go on.
				w.wantSaid(w.landApproved(files{"b/more": zoneFile("b.com", "more")}, "bob"), "more.b.com", true)
				if !slices.ContainsFunc(w.q.memory.Sets("b.com"), func(set record.Set) bool { return set.Name == "more.b.com" }) {
					t.Error("team b's change was not applied")
				}
			})
		})
	}
}

func TestAnApprovedPolicyThatIsBrokenWaitsForItsRepair(t *testing.T) {
	inReviewWorld(t, func(w *reviewWorld) {
		broken := w.landApproved(teamA("www", "new").with(files{"_policy": "zones: ["}), "root")
		w.wantSaid(broken, "its policy cannot be used", true)
		w.wantLive("www")
		w.landApproved(files{"_policy": reviewedPolicy}, "root")
		w.wantLive("new www")
	})
}

func TestAnUnapprovedPlanIDReleasesNothing(t *testing.T) {
	inReviewWorld(t, func(w *reviewWorld) {
		w.landApproved(teamA("www", "x", "y", "z"), "alice")
		w.landApproved(teamA("www"), "alice")
		line := w.approval()
		w.landApproved(teamA("www").headed(line).with(files{"_policy": line + "\n" + reviewedPolicy}), "bob")
		w.wantLive("www x y z")
		w.landApproved(teamA("www").headed(line+" # again"), "alice")
		w.wantLive("www")
	})
}

func TestLaterPlansShowOnlyWhatComesAlong(t *testing.T) {
	inReviewWorld(t, func(w *reviewWorld) {
		stale := w.review(files{"a/stale": zoneFile("a.com", "stale")})
		w.setApprovers(stale, "alice")
		w.landApproved(teamA("www", "sneaked"), "bob")
		w.wantCheck(stale, gitsync.Failure, "update it")
		w.wantSaid(w.review(files{"b": zoneFile("b.com", "www", "new")}), "sneaked", false)
		w.wantSaid(w.review(files{"a/more": zoneFile("a.com", "more")}), "sneaked", true)

		// A revert needs nobody's approval.
		revert := w.review(teamA("www"))
		w.wantCheck(revert, gitsync.Success, "")
		w.merge(revert)
		w.wantProblem(record.CodeUnreviewed, false)
		w.wantCheck(stale, gitsync.Success, "")
	})
}

func TestAWithheldTeamIsStillServed(t *testing.T) {
	inReviewWorld(t, func(w *reviewWorld) {
		w.landApproved(files{"a/home": "zones: {a.com: {records: [{name: home, from: wan, type: A}]}}"}, "alice")
		w.landApproved(files{"a": "", "a/home": ""}, "bob")

		// A set that goes missing is restored, although the tip lacks it too.
		w.p.memory.Put("a.com")
		w.wait(6 * time.Minute)
		w.wantLive("home=198.51.100.1 www")

		// A new pod has the approved files while Git is down.
		w.git.set(down)
		w.sources.setWAN("198.51.100.2")
		w.restart()
		w.wait(time.Minute)
		w.wantLive("home=198.51.100.2 www")
		w.git.set(up)
		w.wait(time.Minute)
		w.wantLive("home=198.51.100.2 www")
		w.wantProblem(record.CodeUnreviewed, true)

		w.required = false
		w.restart()
		w.wait(time.Minute)
		w.wantLive("")
		w.wantProblem(record.CodeUnreviewed, false)
	})
}

func TestWithheldFilesThatAreTooLargeForTheStateComeFromGit(t *testing.T) {
	inReviewWorld(t, func(w *reviewWorld) {
		w.landApproved(teamA("www", "sneaked"), "bob")
		w.stop()
		var saved map[string]json.RawMessage
		if err := json.Unmarshal(w.store.data, &saved); err != nil || saved["files"] == nil {
			t.Fatalf("the state has no files: %v", err)
		}
		delete(saved, "files")
		w.store.data, _ = json.Marshal(saved)
		w.locked(func() { clear(w.comments) })
		w.restart()
		w.wantLive("www")
		w.wantProblem(record.CodeUnreviewed, true)
	})
}

func TestALostStateNeitherPublishesNorUndoes(t *testing.T) {
	inReviewWorld(t, func(w *reviewWorld) {
		w.landApproved(files{"b": zoneFile("b.com", "other")})
		approved := w.landApproved(teamA("www", "new"), "alice")
		w.landApproved(teamA("sneaked"), "bob")
		w.setApprovers(approved)
		w.loseState()
		w.wait(10 * time.Minute)
		w.wantLive("new www")
	})
}

func TestALostStatePublishesNothingThatWasWithheldLongAgo(t *testing.T) {
	inReviewWorld(t, func(w *reviewWorld) {
		w.landApproved(files{"b": zoneFile("b.com", "other")}, "bob")
		w.landApproved(teamA("www", "sneaked"), "bob")
		for i := range 55 {
			w.landApproved(files{"b": zoneFile("b.com", fmt.Sprint("host", i))}, "bob")
		}
		w.wantLive("www")
		w.loseState()
		w.wait(10 * time.Minute)
		w.wantLive("www")
	})
}

func TestAHiddenTeamDelaysOnlyItself(t *testing.T) {
	inReviewWorld(t, func(w *reviewWorld) {
		w.hideTeams(true)
		number := w.landApproved(teamA("www", "new"), "alice")
		w.wantSaid(number, "does not show who is in", true)
		w.wantSaid(w.landApproved(files{"b": zoneFile("b.com", "www", "new")}, "bob"), "Merged and applied", true)
		w.wantLive("www")
		w.setApprovers(number)
		w.restart()
		w.hideTeams(false)
		w.wait(time.Minute)
		w.wantLive("new www")
		w.wantSaid(number, "Merged and applied", true)
	})
}

func TestAMergeCommitWithMoreThanItsHeadIsNotApproved(t *testing.T) {
	inReviewWorld(t, func(w *reviewWorld) {
		number := w.review(teamA("www", "new"))
		w.setApprovers(number, "root")
		w.locked(func() {
			pull := w.open[number]
			w.tip = w.commit(w.tip, teamA("www", "new", "sneaked"), &pull)
			delete(w.open, number)
		})
		w.notify()
		w.wantSaid(number, "is not applied", true)
		w.wantLive("www")
	})
}

func TestAPlanShowsWhatADirectPushNoLongerKeeps(t *testing.T) {
	inReviewWorld(t, func(w *reviewWorld) {
		w.push(teamA("www", "pushed"))
		w.wait(time.Minute)
		pushed := record.NewSet("pushed.a.com", record.A, 300, "192.0.2.1")
		w.p.memory.Put("a.com", pushed, markFor("prod", pushed.Key()))
		w.wait(10 * time.Minute)
		w.wantLive("pushed www")

		// The next merge withholds the push, whichever team it is for.
		number := w.review(files{"b": zoneFile("b.com", "www", "new")})
		w.wantSaid(number, "delete  pushed.a.com", true)
		w.wantSaid(number, "Comes along", false)
		w.setApprovers(number, "bob")
		w.merge(number)
		w.wantLive("www")
	})
}
