package forgetest

import (
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/gitsync"
)

// openPulls lists the open pull requests from a number on. The earlier ones are other checks'.
func (s *suite) openPulls(forge Forge, from int) []gitsync.Pull {
	s.Helper()
	pulls, err := forge.OpenPulls(s.Context())
	s.ok(err)
	pulls = slices.DeleteFunc(pulls, func(p gitsync.Pull) bool { return p.Number < from })
	slices.SortFunc(pulls, func(a, b gitsync.Pull) int { return a.Number - b.Number })
	return pulls
}

func checkOpenPulls(s *suite) {
	var want []gitsync.Pull
	for _, change := range []Change{{Title: "First"}, {Title: "From a fork", Fork: true}, {Title: `"Third" <é>`}} {
		change.Files = s.adding()
		number := s.Open(change)
		want = append(want, gitsync.Pull{Number: number, Title: change.Title, Head: s.Head(number), Fork: change.Fork})
	}
	first := want[0].Number
	s.Close(s.open())
	s.Open(Change{Title: "To another branch", Files: s.adding(), Base: "listed-elsewhere"})

	forge := s.start()
	listed := func() []gitsync.Pull {
		pulls := s.openPulls(forge, first)
		for i, pull := range pulls {
			if pull.URL == "" || pull.URL != gitsync.LinksOf(forge).Pull(pull.Number) {
				s.Errorf("#%d is at %q, but its link is %q", pull.Number, pull.URL, gitsync.LinksOf(forge).Pull(pull.Number))
			}
			pulls[i].URL = ""
		}
		return pulls
	}
	equal(s, "open pull requests", listed(), want)

	want[2].Head = s.Push(want[2].Number, s.adding())
	s.Close(first)
	equal(s, "after a push to one and the closing of another", listed(), want[1:])

	queued, err := forge.Queued(s.Context())
	s.ok(err)
	equal(s, "queued commits", queued, nil)
	equal(s, "writes", s.writes.Load(), 0)
}

// mergedBy returns the number of the pull request whose merge ended in the commit, or 0.
func (s *suite) mergedBy(forge Forge, commit gitsync.Hash) int {
	s.Helper()
	pull, err := forge.MergedPull(s.Context(), commit)
	s.ok(err)
	if pull == nil {
		return 0
	}
	return pull.Number
}

// recentMerges gives the commits of the merged pull requests from a number on.
func (s *suite) recentMerges(forge Forge, since time.Time, from int) map[int]gitsync.Hash {
	s.Helper()
	merges, err := forge.RecentMerges(s.Context(), since)
	s.ok(err)
	commits := map[int]gitsync.Hash{}
	for _, merge := range merges {
		if merge.Number >= from {
			commits[merge.Number] = merge.Commit
		}
	}
	return commits
}

func checkMergeMethods(s *suite) {
	forge, began := s.start(), time.Now()
	want, first := map[int]gitsync.Hash{}, 0
	for i, method := range s.MergeMethods() {
		number := s.Open(Change{Title: "By " + method, Files: s.adding(), Fork: i == 1})
		if i == 0 {
			first = number
		}
		inner := s.Head(number)
		head := s.Push(number, s.adding())
		equal(s, method+": the pull request of a head that is still open", s.mergedBy(forge, head), 0)

		tip := s.Merge(number, method)
		want[number] = tip
		equal(s, method+": the pull request of the new tip", s.mergedBy(forge, tip), number)
		equal(s, method+": the pull request of one of its earlier commits", s.mergedBy(forge, inner), 0)
		if head != tip {
			equal(s, method+": the pull request of its head", s.mergedBy(forge, head), 0)
		}
	}
	equal(s, "recent merges", s.recentMerges(s.start(), began, first), want)
	equal(s, "open pull requests", s.openPulls(forge, first), nil)
}

func checkWhatIsNoMerge(s *suite) {
	forge, began := s.start(), time.Now()
	closed := s.open()
	head := s.Head(closed)
	s.Close(closed)
	equal(s, "the pull request of a head that was closed", s.mergedBy(forge, head), 0)

	elsewhere := s.Open(Change{Title: "To another branch", Files: s.adding(), Base: "merged-elsewhere"})
	equal(s, "the pull request of a merge into another branch", s.mergedBy(forge, s.merge(elsewhere)), 0)

	pushed := s.PushDirect("Merge pull request #1 (#1)\n\nSee merge request !1", s.adding())
	equal(s, "the pull request of a direct push that claims to be a merge", s.mergedBy(forge, pushed), 0)
	equal(s, "recent merges", s.recentMerges(forge, began, closed), nil)

	_, err := forge.MergedPull(s.Context(), "main")
	s.fails("a branch's name in the place of a commit", err)
}

// contents is what a PullInspector says, sorted. A list is nil if it is not known.
type contents struct{ Paths, Subjects []string }

func (s *suite) contents(forge Forge, pull gitsync.Pull) contents {
	s.Helper()
	paths, known, err := forge.ChangedPaths(s.Context(), pull)
	s.ok(err)
	equal(s, "whether the paths are known", known, paths != nil)
	subjects, known, err := forge.CommitSubjects(s.Context(), pull)
	s.ok(err)
	equal(s, "whether the subjects are known", known, subjects != nil)
	slices.Sort(paths)
	slices.Sort(subjects)
	return contents{Paths: slices.Compact(paths), Subjects: subjects}
}

func checkContents(s *suite) {
	moved, gone, edited := s.newFile(), s.newFile(), s.newFile()
	s.PushDirect("Start", map[string]string{moved: "moved\n", gone: "gone\n", edited: "before\n"})
	number := s.Open(Change{Title: "Edit", Files: map[string]string{edited: "after\n"}})
	first := gitsync.Pull{Number: number, Head: s.Head(number)}
	equal(s, "contents", s.contents(s.start(), first), contents{Paths: []string{edited}, Subjects: []string{"Edit"}})

	target, odd := s.newFile(), s.newFile()+" é+1"
	second := gitsync.Pull{Number: number, Head: s.Push(number, map[string]string{moved: "", target: "moved\n", gone: "", odd: "new\n"})}
	forge := s.start()
	equal(s, "the contents of an older head", s.contents(forge, first), contents{})
	open := s.contents(forge, second)
	equal(s, "paths, with both names of a renamed file", open.Paths, []string{moved, gone, edited, target, odd})
	if len(open.Subjects) != 2 || !slices.Contains(open.Subjects, "Edit") || strings.Contains(strings.Join(open.Subjects, ""), "\n") {
		s.Errorf("the subjects of two commits are %q", open.Subjects)
	}
	s.merge(number)
	equal(s, "contents after the merge", s.contents(forge, second), open)

	// A merge follows renames, so this edit would change a path that the forge does not list.
	number = s.Open(Change{Title: "Edit again", Files: map[string]string{odd: "edited\n"}})
	stale := gitsync.Pull{Number: number, Head: s.Head(number)}
	equal(s, "the paths of an edit", s.contents(forge, stale).Paths, []string{odd})
	s.PushDirect("Move", map[string]string{odd: "", s.newFile(): "new\n"})
	equal(s, "the paths once the branch has moved the file", s.contents(forge, stale).Paths, nil)

	number = s.Open(Change{Title: "To another branch", Files: s.adding(), Base: "inspected-elsewhere"})
	equal(s, "the paths against another branch", s.contents(forge, gitsync.Pull{Number: number, Head: s.Head(number)}).Paths, nil)
}
