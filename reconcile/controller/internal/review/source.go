package review

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// Snapshots reads the files of a fetched commit.
type Snapshots interface {
	Snapshot(commit gitsync.Hash) (gitsync.Snapshot, error)
}

// sourceFinder links positions to the forge's pages. A line counts in the text that was parsed, and a file that both
// the pull request and the branch have changed has that text at no commit. Its link then has no line.
type sourceFinder struct {
	links gitsync.Links
	repo  Snapshots
	// parsed has the texts that the positions count in.
	parsed gitsync.Snapshot
	// commits are where a link may lead, the best first.
	commits []gitsync.Hash

	snapshots map[gitsync.Hash]gitsync.Snapshot
	found     map[string]sourceFile
}

// sourceFile is a commit that has a file, if any has. sameLines is true if its lines are those that were parsed.
type sourceFile struct {
	commit    gitsync.Hash
	sameLines bool
}

// newLocator returns nil if the forge has no pages. The locator reads a commit only when it needs to, and is not safe
// for concurrent use.
func newLocator(forge gitsync.Forge, repo Snapshots, parsed *branch.Files, commits ...gitsync.Hash) report.Locator {
	links := gitsync.LinksOf(forge)
	if links == (gitsync.Links{}) {
		return nil
	}
	finder := &sourceFinder{
		links: links, repo: repo, parsed: parsed.Snapshot(), commits: commits,
		snapshots: map[gitsync.Hash]gitsync.Snapshot{}, found: map[string]sourceFile{},
	}
	return finder.locate
}

func (f *sourceFinder) locate(at record.Position) report.Source {
	file, known := f.found[at.File]
	if !known {
		file = f.find(at.File)
		f.found[at.File] = file
	}
	if !file.sameLines {
		at.Line = 0
	}
	return report.Source{URL: f.links.File(file.commit, at.File, at.Line), Line: at.Line}
}

func (f *sourceFinder) find(path string) (nearest sourceFile) {
	parsed, wasParsed := fileIn(f.parsed, path)
	for _, commit := range f.commits {
		if _, read := f.snapshots[commit]; !read {
			f.snapshots[commit], _ = f.repo.Snapshot(commit) // a commit that cannot be read has no file to link to
		}
		file, exists := fileIn(f.snapshots[commit], path)
		if exists && wasParsed && bytes.Equal(file.Data, parsed.Data) {
			return sourceFile{commit: commit, sameLines: hasPlainLines(file.Data)}
		}
		if exists && nearest.commit == "" {
			nearest.commit = commit
		}
	}
	return nearest
}

func fileIn(snapshot gitsync.Snapshot, path string) (file gitsync.File, exists bool) {
	if path == snapshot.CodeOwners.Path {
		return snapshot.CodeOwners, true
	}
	i, exists := slices.BinarySearchFunc(snapshot.Files, path, func(file gitsync.File, path string) int { return cmp.Compare(file.Path, path) })
	if !exists {
		return gitsync.File{}, false
	}
	return snapshot.Files[i], true
}

// hasPlainLines is false for a text whose lines a forge may count otherwise than YAML does: one in UTF-16, or one
// with line breaks other than LF and CRLF.
func hasPlainLines(text []byte) bool {
	return bytes.Count(text, []byte("\r")) == bytes.Count(text, []byte("\r\n")) && !bytes.ContainsAny(text, "\x00\u0085\u2028\u2029")
}

// locator links a result to the merged commit. A pass may have worked from a later commit, so only a file that is
// still in force as it was merged gets lines.
func (d *draft) locator(forge gitsync.Forge, repo Snapshots) report.Locator {
	return newLocator(forge, repo, d.inForce, d.result.Commit)
}
