package forgetest

import (
	"strings"

	"github.com/zonegate/zonegate/gitsync"
)

func checkStatuses(s *suite) {
	number := s.open()
	head := s.Head(number)
	// Each post is by a new process, which has first listed the pull requests, as the controller does.
	post := func(owner string, commit gitsync.Hash, status gitsync.Status) {
		s.Helper()
		forge := s.startAs(owner)
		s.openPulls(forge, number)
		s.ok(forge.SetStatus(s.Context(), commit, status))
	}
	theirs := gitsync.Status{Verdict: gitsync.Failure, Description: "another installation's"}
	post("lab", head, theirs)
	post("prod-2", head, theirs)
	for _, status := range []gitsync.Status{
		{Verdict: gitsync.Success, Description: "fine"},
		{Verdict: gitsync.Failure, Description: "1 error"},
		{Verdict: gitsync.Failure, Description: "2 errors"},
		{Verdict: gitsync.Pending, Description: "2 errors"},
		{Verdict: gitsync.Pending, Description: "waiting"},
		{Verdict: gitsync.Success, Description: "fine"},
	} {
		post(owner, head, status)
		equal(s, "the status", s.Status(number, "zonegate/"+owner), status)
		s.writes.Store(0)
		post(owner, head, status)
		equal(s, "writes for the same status", s.writes.Load(), 0)
	}
	equal(s, "the other installation's status", s.Status(number, "zonegate/prod-2"), theirs)

	long := gitsync.Status{Verdict: gitsync.Failure, Description: "🚫 no\n" + strings.Repeat("é", 300)}
	post(owner, head, long)
	post(owner, head, long)
	equal(s, "a long description", s.Status(number, "zonegate/"+owner).Description, "no "+strings.Repeat("é", 136)+"…")
	equal(s, "writes for twice a long description", s.writes.Load(), 1)
	s.failsWith("a branch's name in the place of a commit", s.start().SetStatus(s.Context(), "main", long), "not a commit id")

	post(owner, s.merge(number), gitsync.Status{Verdict: gitsync.Success, Description: "applied"})

	number = s.Open(Change{Title: "From a fork", Files: s.adding(), Fork: true})
	post(owner, s.Head(number), theirs)
	equal(s, "the status of a fork's head", s.Status(number, "zonegate/"+owner), theirs)
}
