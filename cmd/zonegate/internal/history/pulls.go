package history

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/report"
)

// maxRebased bounds the later commits that are asked about, to find the end of a rebased pull request.
const maxRebased = 20

// The subjects that GitHub and Gitea write.
var (
	gitHubMerge = regexp.MustCompile(`^Merge pull request #([1-9]\d{0,8}) from \S+$`)
	giteaMerge  = regexp.MustCompile(`^Merge pull request '.*' \(#([1-9]\d{0,8})\) from \S+ into \S+$`)
	squashed    = regexp.MustCompile(` \(#([1-9]\d{0,8})\)$`)
)

// gitLabMerge matches the line that ends GitLab's message for a merge commit. A project can add it to that of a squash too.
var gitLabMerge = regexp.MustCompile(`\nSee merge request (?:[\w./-]*!|https?://\S+/-/merge_requests/)([1-9]\d{0,8})$`)

func subjectOf(commit *object.Commit) string {
	subject, _, _ := strings.Cut(strings.TrimSpace(commit.Message), "\n")
	return strings.TrimSpace(subject)
}

// pullInMessage returns 0 unless the message is one that a forge writes for such a commit. The reference is that forge's
// name for the pull request.
func pullInMessage(commit *object.Commit) (number int, reference string) {
	if strings.Contains(commit.Message, "(cherry picked from commit") {
		return 0, ""
	}
	if number := numberIn(gitLabMerge, strings.TrimSpace(commit.Message)); number != 0 {
		return number, gitsync.Links{Style: gitsync.GitLabLinks}.PullReference(number)
	}
	patterns := []*regexp.Regexp{gitHubMerge, giteaMerge, squashed}
	if commit.NumParents() < 2 {
		patterns = []*regexp.Regexp{squashed}
	}
	for _, pattern := range patterns {
		if number := numberIn(pattern, subjectOf(commit)); number != 0 {
			return number, gitsync.Links{}.PullReference(number)
		}
	}
	return 0, ""
}

// numberIn returns the number that the pattern captures, or 0 if it does not match.
func numberIn(pattern *regexp.Regexp, text string) int {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(match[1]) // the pattern has matched a number
	return number
}

// AddPulls gives each entry its pull request. It asks the forge, which may be nil. Without one, and from its first error
// on, it reads the messages. It returns that error.
func (b *Branch) AddPulls(ctx context.Context, entries []report.HistoryEntry, forge gitsync.Forge) (err error) {
	finder := pullFinder{branch: b, forge: forge, answers: map[gitsync.Hash]*gitsync.Pull{}}
	at := 0
	for i := range entries {
		entry := &entries[i]
		at += slices.IndexFunc(b.commits[at:], func(c *object.Commit) bool { return hashOf(c) == entry.Commit })
		var pull *gitsync.Pull
		if forge != nil && err == nil {
			pull, err = finder.pullOf(ctx, at)
		}
		links := gitsync.LinksOf(forge)
		switch {
		case forge == nil || err != nil:
			// Another forge's form names no pull request of this one. On GitLab, "(#4)" is an issue.
			if number, reference := pullInMessage(b.commits[at]); forge == nil || reference == links.PullReference(number) {
				entry.Pull, entry.PullRef, entry.PullURL = number, reference, links.Pull(number)
			}
		case pull != nil:
			entry.Pull, entry.PullRef, entry.PullURL = pull.Number, links.PullReference(pull.Number), pull.URL
		}
	}
	return err
}

// pullFinder asks the forge about each commit at most once.
type pullFinder struct {
	branch  *Branch
	forge   gitsync.Forge
	answers map[gitsync.Hash]*gitsync.Pull
}

// pullOf returns the pull request that brought the commit at an index, or nil. A forge names only the last commit of a
// rebased one, so the commit may also belong to the next merge after it.
func (f *pullFinder) pullOf(ctx context.Context, at int) (*gitsync.Pull, error) {
	commits := f.branch.commits
	for end := at; end >= max(0, at-maxRebased); end-- {
		if end < at && (commits[at].NumParents() > 1 || commits[end].NumParents() > 1) {
			break
		}
		pull, err := f.endingIn(ctx, hashOf(commits[end]))
		switch {
		case err != nil:
			return nil, err
		case pull == nil:
			continue
		case end == at:
			return pull, nil
		}
		if has, err := f.endsWith(ctx, *pull, commits[end:at+1]); !has {
			return nil, err
		}
		return pull, nil
	}
	return nil, nil
}

func (f *pullFinder) endingIn(ctx context.Context, commit gitsync.Hash) (*gitsync.Pull, error) {
	if pull, asked := f.answers[commit]; asked {
		return pull, nil
	}
	pull, err := f.forge.MergedPull(ctx, commit)
	f.answers[commit] = pull
	return pull, err
}

// endsWith reports whether the pull request has a commit of its own for each of the commits.
func (f *pullFinder) endsWith(ctx context.Context, pull gitsync.Pull, commits []*object.Commit) (bool, error) {
	inspector, ok := f.forge.(gitsync.PullInspector)
	if !ok {
		return false, nil
	}
	subjects, known, err := inspector.CommitSubjects(ctx, pull)
	if err != nil || !known {
		return false, err
	}
	subjects = slices.Clone(subjects)
	for _, commit := range commits {
		i := slices.Index(subjects, subjectOf(commit))
		if i < 0 {
			return false, nil
		}
		subjects = slices.Delete(subjects, i, i+1)
	}
	return true, nil
}
