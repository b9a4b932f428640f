package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// GitHub ends a pull request's lists at these lengths, without saying so.
const maxFiles, maxCommits = 3000, 250

// ChangedPaths lists the paths that a pull request changes. They are not known for a member of a stack, for 3,000 files
// or more, for one that only removes files, while GitHub has not caught up with the head, or if the branch may have
// moved one of the files.
func (f *Forge) ChangedPaths(ctx context.Context, asked gitsync.Pull) (paths []string, known bool, err error) {
	doing := fmt.Sprintf("listing the files of #%d", asked.Number)
	p, err := f.describable(ctx, asked)
	if p == nil || p.GetChangedFiles() >= maxFiles {
		return nil, false, f.failedUnlessUnknown(doing, err)
	}
	path := fmt.Sprintf("pulls/%d/files?", asked.Number)
	files, err := forgehttp.ListAll((*forgehttp.ChangedFile).Name, pageSize, pages[forgehttp.ChangedFile](ctx, f, path))
	if err != nil {
		return nil, false, f.failedUnlessUnknown(doing, err)
	}
	paths, known = forgehttp.ChangedPaths(files, p.GetChangedFiles(), asked.Head)
	if known && p.MergedAt == nil {
		known, err = forgehttp.AreInPlace(files, func(path string) (bool, error) { return f.branchHasFile(ctx, path) })
	}
	if !known {
		return nil, false, f.failedUnlessUnknown(doing, err)
	}
	return paths, true, nil
}

func (f *Forge) branchHasFile(ctx context.Context, escapedPath string) (bool, error) {
	var answer json.RawMessage
	_, err := f.get(ctx, "contents/"+escapedPath+"?ref="+url.QueryEscape(f.branch), &answer)
	if statusCode(err) == http.StatusNotFound {
		return false, nil
	}
	return forgehttp.DescribesFile(answer), err
}

// CommitSubjects lists the subjects of a pull request's commits. They are not known for a member of a stack, for 250
// commits or more, or while GitHub has not caught up with the head.
func (f *Forge) CommitSubjects(ctx context.Context, asked gitsync.Pull) (subjects []string, known bool, err error) {
	doing := fmt.Sprintf("listing the commits of #%d", asked.Number)
	p, err := f.describable(ctx, asked)
	if p == nil || p.GetCommits() >= maxCommits {
		return nil, false, f.failedUnlessUnknown(doing, err)
	}
	path := fmt.Sprintf("pulls/%d/commits?", asked.Number)
	commits, err := forgehttp.ListAll((*forgehttp.PullCommit).Hash, pageSize, pages[forgehttp.PullCommit](ctx, f, path))
	if err != nil {
		return nil, false, f.failedUnlessUnknown(doing, err)
	}
	subjects, known = forgehttp.CommitSubjects(commits, p.GetCommits(), asked.Head)
	return subjects, known, nil
}

// describable reads a pull request with its counts. It returns nil if GitHub's lists would not compare the head that
// was asked about with the branch.
func (f *Forge) describable(ctx context.Context, asked gitsync.Pull) (*pull, error) {
	var p pull
	if _, err := f.get(ctx, fmt.Sprintf("pulls/%d", asked.Number), &p); err != nil {
		return nil, err
	}
	if p.GetHead().GetSHA() != string(asked.Head) || p.GetBase().GetRef() != f.branch || p.Stack != nil {
		return nil, nil
	}
	return &p, nil
}

// failedUnlessUnknown is failed, but gives nil where GitHub has no answer: for a pull request that is very new (404), or
// whose diff is too large for it (422). It passes nil on.
func (f *Forge) failedUnlessUnknown(doing string, err error) error {
	code := statusCode(err)
	if err == nil || code == http.StatusNotFound || code == http.StatusUnprocessableEntity {
		return nil
	}
	return f.failed(doing, err)
}
