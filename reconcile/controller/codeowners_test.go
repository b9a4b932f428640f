package controller_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller"
	"github.com/zonegate/zonegate/reconcile/provider"
)

// ownedRepo serves the file with the stem CODEOWNERS as the repository's CODEOWNERS.
type ownedRepo struct{ *fakeForge }

func liftCodeOwners(s gitsync.Snapshot) gitsync.Snapshot {
	if i := slices.IndexFunc(s.Files, func(f gitsync.File) bool { return f.Path == pathOf("CODEOWNERS") }); i >= 0 {
		s.CodeOwners = gitsync.File{Path: ".github/CODEOWNERS", Data: s.Files[i].Data}
		s.Files = slices.Delete(s.Files, i, i+1)
	}
	return s
}

func (r ownedRepo) Snapshot(hash gitsync.Hash) (gitsync.Snapshot, error) {
	s, err := r.fakeForge.Snapshot(hash)
	return liftCodeOwners(s), err
}

func (r ownedRepo) Merge(tip, head gitsync.Hash) (gitsync.Merge, error) {
	m, err := r.fakeForge.Merge(tip, head)
	m.Snapshot = liftCodeOwners(m.Snapshot)
	m.Touched = slices.DeleteFunc(m.Touched, func(name string) bool { return name == pathOf("CODEOWNERS") })
	return m, err
}

func TestCodeOwnersWarnings(t *testing.T) {
	const (
		reviewed = "admins: '@root'\nzones: {a.com: {providers: p}, b.com: {providers: q}}\n" +
			"teams:\n  a: {names: a.com, reviewers: '@a'}\n  b: {names: b.com, reviewers: '@b'}\n"
		owners = "* @root\n/zones/a.yaml @a\n/zones/b.yaml @b @eve\n/zones/c.yml\n"
	)
	inWorld(t, func(w *world) {
		w.stop()
		w.accept(w.propose(files{"_policy": reviewed, "CODEOWNERS": owners}, false))
		ctx, cancel := context.WithCancel(w.Context())
		c, done := controller.New(controller.Options{
			Owner: "prod", Repo: ownedRepo{w.fakeForge}, Forge: w.fakeForge, RequireMergedPR: true, Store: w.store,
			Providers: map[string]provider.Provider{"p": w.p, "q": w.q},
		}), make(chan struct{})
		w.controller, w.stop = c, func() { cancel(); <-done }
		go func() { defer close(done); c.Run(ctx) }()
		w.notify()

		// want checks the open and the folded part of the comment; "" means that it has no such warning.
		want := func(edit files, fork bool, open, folded string) {
			w.Helper()
			number := w.propose(edit, fork)
			w.notify()
			w.wantVerdict(w.head(number), gitsync.Success)
			comment := strings.Join(w.written(number), "")
			above, below, _ := strings.Cut(strings.Join(strings.Fields(comment), " "), "<details")
			for _, part := range [][2]string{{above, open}, {below, folded}} {
				if !strings.Contains(part[0], part[1]) || strings.Count(part[0], "[unprotected]") != min(len(part[1]), 1) {
					w.Errorf("want %q open and %q folded in:\n%s", open, folded, comment)
				}
			}
		}
		const old = "does not protect b's files"
		want(teamA("www", "new"), false, "", old)
		want(files{"b": zoneFile("b.com", "www", "new")}, true, "CODEOWNERS:3: @eve", "")
		want(files{"b": zoneFile("b.com", "www", "new"), "CODEOWNERS": "* @root"}, false, "@eve", "")
		want(files{"_policy": reviewed + "  c: {names: c.a.com}\n"}, false, "no owner has to approve changes to zones/c.yml", old)
		want(files{"CODEOWNERS": owners + "/zones/a/ @b\n"}, false, "after this merge, @b", old)
		want(files{"CODEOWNERS": ""}, false, "there is no CODEOWNERS file", "")
		if texts := w.written(w.review(files{"CODEOWNERS": owners + "# a remark\n"})); len(texts) > 0 {
			w.Errorf("a harmless edit got a comment: %s", texts)
		}
	})
}
