package forgehttp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/zonegate/zonegate/gitsync"
)

// ChangedFile is an item of a pull request's list of files, which GitHub and Gitea give alike.
type ChangedFile struct {
	Filename, Status string
	PreviousFilename string `json:"previous_filename"`
	// ContentsURL ends in "?ref=" and the head for which the list was made. Nothing else in the answer names it.
	ContentsURL string `json:"contents_url"`
}

// Name is the file's key in a list.
func (f *ChangedFile) Name() string { return f.Filename }

// Commit is the commit that the item links to, or "".
func (f *ChangedFile) Commit() gitsync.Hash {
	link, err := url.Parse(f.ContentsURL)
	if err != nil {
		return ""
	}
	return gitsync.Hash(link.Query().Get("ref"))
}

// ChangedPaths lists the files' paths, with both names of a renamed one. They are known only if the list has as many
// files as the forge counted, and shows that it was made for head. An empty list cannot show that.
func ChangedPaths(files []*ChangedFile, counted int, head gitsync.Hash) (paths []string, known bool) {
	namesHead := false
	for _, file := range files {
		atHead := head != "" && file.Commit() == head
		// GitHub links a removed file to a commit that still has it.
		if !atHead && file.Status != "removed" {
			return nil, false
		}
		if file.Filename == "" || file.Status == "renamed" && file.PreviousFilename == "" {
			return nil, false
		}
		namesHead = namesHead || atHead
		paths = append(paths, file.Filename)
		if file.PreviousFilename != "" {
			paths = append(paths, file.PreviousFilename)
		}
	}
	if !namesHead || len(files) != counted {
		return nil, false
	}
	return paths, true
}

// maxLookups bounds the requests of AreInPlace.
const maxLookups = 20

// AreInPlace reports whether the branch still has each file that an open pull request edits or removes. A forge compares
// the head with its fork point. If the branch has since moved dns/a.yaml to zones/a.yaml, the list says dns/a.yaml, but
// the merge changes zones/a.yaml.
//
// exists looks up one path, which is escaped for a URL. With more than 20 such files the answer is false.
func AreInPlace(files []*ChangedFile, exists func(path string) (bool, error)) (bool, error) {
	var paths []string
	for _, file := range files {
		if file.Status != "added" {
			paths = append(paths, cmp.Or(file.PreviousFilename, file.Filename))
		}
	}
	if len(paths) > maxLookups {
		return false, nil
	}
	for _, path := range paths {
		found, err := exists(strings.ReplaceAll(url.PathEscape(path), "%2F", "/"))
		if !found || err != nil {
			return false, err
		}
	}
	return true, nil
}

// DescribesFile reports whether the answer about a path's contents is for a file. That for a folder is a list.
func DescribesFile(answer json.RawMessage) bool { return bytes.HasPrefix(answer, []byte("{")) }
