package gitsync

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"
)

// This file has what a repository or a forge may offer beyond the interfaces that every one implements.

// ErrTooLarge is wrapped by the error for a pull request that has an object, or a download, over a limit. Trying
// the same head again will not help.
var ErrTooLarge = errors.New("too large")

// Link is a commit, with what it changes compared with its first parent.
type Link struct {
	Commit
	// Parents begins with the first parent. A root commit has none, and changes all that it has.
	Parents []Hash
	// Time is the committer's.
	Time time.Time
	// ChangesZones is true if the files of its Snapshot differ, and ChangesCodeOwners if a CODEOWNERS file does.
	ChangesZones, ChangesCodeOwners bool
}

// History is a repository that can be walked commit by commit.
type History interface {
	// Link describes a fetched commit. Asking again is cheap.
	Link(commit Hash) (Link, error)
	// IsAncestor reports whether older is newer, or one of its ancestors by any parent. It is false, with no error,
	// if either has not been fetched.
	IsAncestor(older, newer Hash) (bool, error)
}

// StallWatcher is a repository whose fetches end by themselves when they stop making progress. Its callers set no
// deadline, which would end a long download that is going well.
type StallWatcher interface {
	// StallTimeout is how long a fetch may go without progress.
	StallTimeout() time.Duration
}

// Merged is a merged pull request.
type Merged struct {
	Pull
	// Commit is the commit of the branch in which the merge ended.
	Commit Hash
}

// MergeLister is a Forge that can list merges. Unlike the answer of MergedPull, the list is right as soon as a merge is done.
type MergeLister interface {
	// RecentMerges lists the pull requests that were merged into the branch, at least back to since, in any order. It
	// makes a bounded number of requests, so a very early time gives only the most recent few hundred.
	RecentMerges(ctx context.Context, since time.Time) ([]Merged, error)
}

// PullInspector is a Forge that can say what a pull request consists of, open or merged. Each method returns known as
// false, with no error, if the forge cannot give the whole answer for exactly that head.
type PullInspector interface {
	// ChangedPaths lists the paths that merging the pull request into the branch changes, with both names of a renamed file.
	ChangedPaths(ctx context.Context, pull Pull) (paths []string, known bool, err error)
	// CommitSubjects lists the first lines of its commits' messages, in the form of Commit.Subject.
	CommitSubjects(ctx context.Context, pull Pull) (subjects []string, known bool, err error)
}

// HeadNamer is a Forge that keeps the heads of pull requests somewhere other than refs/pull/N/head.
type HeadNamer interface {
	// HeadRef is the full name of the ref, in the base repository, that leads to a pull request's head. It makes no request.
	HeadRef(number int) string
}

// HeadRefOf names the ref of a pull request's head on any forge. The forge may be nil.
func HeadRefOf(forge Forge, number int) string {
	if namer, ok := forge.(HeadNamer); ok {
		return namer.HeadRef(number)
	}
	return fmt.Sprintf("refs/pull/%d/head", number)
}

// StatusWatcher is a Forge on which a pull request can stop showing its status although its head stays the same. On GitLab a
// status belongs to a pipeline, and a newer pipeline takes that one's place.
type StatusWatcher interface {
	// DisplacedStatuses lists the open pull requests that may have stopped showing their status since the given time. The caller
	// mends that by calling SetStatus again, which writes nothing for one that still shows it.
	DisplacedStatuses(ctx context.Context, since time.Time) (numbers []int, err error)
}

// MayChangeZones reports whether a change at a path can bear on the zone files in dir.
func MayChangeZones(dir, name string) bool {
	dir = path.Clean(dir)
	return dir == "." || name == dir || isUnder(name, dir) || isUnder(dir, name)
}

// IsCodeOwners reports whether some forge looks for CODEOWNERS at the path.
func IsCodeOwners(name string) bool { return slices.Contains(codeOwnersPaths, name) }

type routineKey struct{}

// Routine labels the forge writes made under the context as ones that nobody is waiting for. A forge with a budget of
// writes lets others go first, and refuses routine ones while the budget is low.
func Routine(ctx context.Context) context.Context { return context.WithValue(ctx, routineKey{}, true) }

// IsRoutine reports whether the context comes from Routine.
func IsRoutine(ctx context.Context) bool { return ctx.Value(routineKey{}) != nil }
