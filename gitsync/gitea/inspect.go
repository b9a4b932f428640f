package gitea

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// maxParts bounds the files or commits that are read. Gitea works out the whole list again for each page.
const maxParts = 500

// Gitea makes both lists from refs/pull/N/head. While a pull request is open, that ref moves a moment after the head
// that Gitea reports, so the lists must show which head they are for. Once it is merged the ref stays, while the
// reported head follows later pushes to the branch. So a merged pull request is described as it was merged.

// ChangedPaths lists the paths that a pull request changes. They are not known for more than 500 files, while Gitea
// has not caught up with the head, or if the branch may have moved one of the files.
func (f *Forge) ChangedPaths(ctx context.Context, asked gitsync.Pull) (paths []string, known bool, err error) {
	doing := fmt.Sprintf("listing the files of #%d", asked.Number)
	files, err := readParts(ctx, f, asked.Number, "files?", (*forgehttp.ChangedFile).Name)
	if err != nil || len(files.items) == 0 {
		return nil, false, f.failed(doing, err)
	}
	head := asked.Head
	if files.merged {
		head = files.items[0].Commit()
	}
	paths, known = forgehttp.ChangedPaths(files.items, files.counted, head)
	if known && !files.merged {
		known, err = forgehttp.AreInPlace(files.items, func(path string) (bool, error) { return f.branchHasFile(ctx, path) })
	}
	if !known {
		return nil, false, f.failed(doing, err)
	}
	return paths, true, nil
}

func (f *Forge) branchHasFile(ctx context.Context, escapedPath string) (bool, error) {
	var answer json.RawMessage
	err := f.api.Get(ctx, f.repoPath+"/contents/"+escapedPath+"?ref="+url.QueryEscape(f.branch), &answer)
	return forgehttp.DescribesFile(answer), forgehttp.UnlessNotFound(err)
}

// CommitSubjects lists the subjects of a pull request's commits. They are not known for more than 500 commits, or while
// Gitea has not caught up with the head.
func (f *Forge) CommitSubjects(ctx context.Context, asked gitsync.Pull) (subjects []string, known bool, err error) {
	commits, err := readParts(ctx, f, asked.Number, "commits?verification=false&files=false&", (*forgehttp.PullCommit).Hash)
	if err != nil {
		return nil, false, f.failed(fmt.Sprintf("listing the commits of #%d", asked.Number), err)
	}
	head := asked.Head
	if commits.merged {
		head = forgehttp.HeadOf(commits.items)
	}
	subjects, known = forgehttp.CommitSubjects(commits.items, commits.counted, head)
	return subjects, known, nil
}

// parts is a pull request's files or commits.
type parts[T any] struct {
	items []*T
	// counted is how many Gitea says there are. It is more than were read if the list was cut short.
	counted int
	merged  bool
}

// readParts reads one of a pull request's lists. It has no items if the pull request has another base, or if this
// server does not give the list.
func readParts[T any, K comparable](ctx context.Context, f *Forge, number int, list string, key func(*T) K) (parts[T], error) {
	path := fmt.Sprintf("%s/pulls/%d", f.repoPath, number)
	var p pull
	err := f.api.Get(ctx, path, &p)
	if err != nil || p.Base.Ref != f.branch {
		return parts[T]{}, forgehttp.UnlessNotFound(err)
	}
	found := parts[T]{merged: p.Merged}
	page := func(n int) (items []*T, linked bool, err error) {
		header, err := f.api.Call(ctx, http.MethodGet, path+"/"+list+pageQuery(n), nil, &items)
		found.counted, _ = strconv.Atoi(header.Get("X-Total-Count")) // with no count, no list passes for whole
		return items, linksToNextPage(header), err
	}
	found.items, err = forgehttp.ListUntil(key, pageSize, page, func(read []*T) bool {
		return found.counted > maxParts || len(read) >= found.counted
	})
	return found, forgehttp.UnlessNotFound(err)
}
