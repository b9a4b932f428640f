package gitlab

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

// maxParts bounds the files or commits that are read.
const maxParts = 500

// version is a merge request's diff as GitLab stored it after one push. It never changes.
type version struct {
	ID   int64
	Head gitsync.Hash `json:"head_commit_sha"`
	// Base is the commit at which the head left the target branch.
	Base      gitsync.Hash `json:"base_commit_sha"`
	CreatedAt time.Time    `json:"created_at"`
	// State is "collected" if the diff is whole. Size is the number of files, or a text such as "1000+".
	State string
	Size  string `json:"real_size"`
}

func (v *version) id() int64 { return v.ID }

// sameDiff reports whether two versions compare the same commits. GitLab can store a new one with no push, as on reopening.
func (v *version) sameDiff(other *version) bool { return v.Head == other.Head && v.Base == other.Base }

// latestVersions returns the newest version, and those just before it that have the same diff, newest first.
func (f *Forge) latestVersions(ctx context.Context, number int) ([]*version, error) {
	firstOther := func(read []*version) int {
		return slices.IndexFunc(read, func(v *version) bool { return !v.sameDiff(read[0]) })
	}
	versions, err := listUntil(ctx, f, f.requestPath(number)+"/versions", nil, (*version).id, func(read []*version) bool {
		return firstOther(read) >= 0
	})
	if i := firstOther(versions); i >= 0 {
		versions = versions[:i]
	}
	return versions, err
}

// fileDiff has both paths also if the file is new or deleted.
type fileDiff struct {
	OldPath string `json:"old_path"`
	NewPath string `json:"new_path"`
	IsNew   bool   `json:"new_file"`
}

func (d fileDiff) changedFile() *forgehttp.ChangedFile {
	file := &forgehttp.ChangedFile{Filename: d.NewPath, PreviousFilename: d.OldPath}
	if d.IsNew {
		file.Status = "added"
	}
	return file
}

// ChangedPaths lists the paths that a merge request changes. They are not known for more than 500 files, for a diff that GitLab
// has cut short, while GitLab has not caught up with the head, or if the branch may have moved one of the files.
func (f *Forge) ChangedPaths(ctx context.Context, asked gitsync.Pull) (paths []string, known bool, err error) {
	paths, err = f.changedPaths(ctx, asked)
	return paths, paths != nil, f.failed(fmt.Sprintf("listing the files of !%d", asked.Number), forgehttp.UnlessNotFound(err))
}

// changedPaths returns nil if the paths are not known.
func (f *Forge) changedPaths(ctx context.Context, asked gitsync.Pull) ([]string, error) {
	request, err := f.mergeRequest(ctx, asked.Number)
	if err != nil || request.TargetBranch != f.branch {
		return nil, err
	}
	diffs, err := f.wholeDiff(ctx, asked)
	if err != nil {
		return nil, err
	}
	var paths []string
	var files []*forgehttp.ChangedFile
	for _, diff := range diffs {
		if diff.NewPath == "" || diff.OldPath == "" {
			return nil, nil
		}
		paths, files = append(paths, diff.NewPath), append(files, diff.changedFile())
		if diff.OldPath != diff.NewPath {
			paths = append(paths, diff.OldPath)
		}
	}
	if request.State == stateMerged {
		return paths, nil
	}
	inPlace, err := forgehttp.AreInPlace(files, func(path string) (bool, error) { return f.branchHasFile(ctx, path) })
	if !inPlace {
		return nil, err
	}
	return paths, nil
}

// wholeDiff returns the files of the newest version, or nil unless that is whole and is for the head that is asked about.
func (f *Forge) wholeDiff(ctx context.Context, asked gitsync.Pull) ([]fileDiff, error) {
	versions, err := f.latestVersions(ctx, asked.Number)
	if err != nil || len(versions) == 0 {
		return nil, err
	}
	newest := versions[0]
	counted, _ := strconv.Atoi(newest.Size) // with no count, no list passes for whole
	if newest.Head != asked.Head || newest.State != "collected" || counted <= 0 || counted > maxParts {
		return nil, nil
	}
	var contents struct{ Diffs []fileDiff }
	err = f.api.Get(ctx, fmt.Sprintf("%s/versions/%d", f.requestPath(asked.Number), newest.ID), &contents)
	if err != nil || len(contents.Diffs) != counted {
		return nil, err
	}
	return contents.Diffs, nil
}

// branchHasFile takes a path whose segments are escaped, while GitLab wants it escaped as a whole.
func (f *Forge) branchHasFile(ctx context.Context, escapedPath string) (bool, error) {
	path, err := url.PathUnescape(escapedPath)
	if err != nil {
		return false, err
	}
	_, err = f.api.Call(ctx, http.MethodHead, f.projectPath+"/repository/files/"+escapeName(path)+"?ref="+url.QueryEscape(f.branchRef()), nil, nil)
	return err == nil, forgehttp.UnlessNotFound(err)
}

// CommitSubjects lists the subjects of a merge request's commits, oldest first. They are not known for 500 commits or more, or
// while GitLab has not caught up with the head.
func (f *Forge) CommitSubjects(ctx context.Context, asked gitsync.Pull) (subjects []string, known bool, err error) {
	subjects, err = f.commitSubjects(ctx, asked)
	return subjects, subjects != nil, f.failed(fmt.Sprintf("listing the commits of !%d", asked.Number), forgehttp.UnlessNotFound(err))
}

// commitSubjects returns nil if the subjects are not known.
func (f *Forge) commitSubjects(ctx context.Context, asked gitsync.Pull) ([]string, error) {
	request, err := f.mergeRequest(ctx, asked.Number)
	if err != nil || request.TargetBranch != f.branch {
		return nil, err
	}
	tooMany := func(read []*commit) bool { return len(read) >= maxParts }
	newestFirst, err := listUntil(ctx, f, f.requestPath(asked.Number)+"/commits", nil, (*commit).id, tooMany)
	if err != nil || len(newestFirst) == 0 || tooMany(newestFirst) || newestFirst[0].ID != asked.Head {
		return nil, err
	}
	var subjects []string
	for _, commit := range slices.Backward(newestFirst) {
		subjects = append(subjects, forgetext.Subject(commit.Message))
	}
	return subjects, nil
}
