package forgehttp

import (
	"net/url"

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
