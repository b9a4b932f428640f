package forgehttp

import (
	"slices"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

// PullCommit is an item of a pull request's list of commits, which GitHub and Gitea give alike.
type PullCommit struct {
	SHA     gitsync.Hash
	Commit  struct{ Message string }
	Parents []struct{ SHA gitsync.Hash }
}

// Hash is the commit's key in a list.
func (c *PullCommit) Hash() gitsync.Hash { return c.SHA }

// HeadOf returns the one commit that is the parent of no other in the list, or "" if there is not exactly one.
func HeadOf(commits []*PullCommit) gitsync.Hash {
	isParent := map[gitsync.Hash]bool{}
	for _, commit := range commits {
		for _, parent := range commit.Parents {
			isParent[parent.SHA] = true
		}
	}
	heads := slices.DeleteFunc(slices.Clone(commits), func(c *PullCommit) bool { return isParent[c.SHA] })
	if len(heads) != 1 {
		return ""
	}
	return heads[0].SHA
}

// CommitSubjects lists the commits' subjects. They are known only if the list has as many commits as the forge counted,
// and ends in head.
func CommitSubjects(commits []*PullCommit, counted int, head gitsync.Hash) (subjects []string, known bool) {
	if len(commits) != counted || head == "" || HeadOf(commits) != head {
		return nil, false
	}
	for _, commit := range commits {
		subjects = append(subjects, forgetext.Subject(commit.Commit.Message))
	}
	return subjects, true
}
