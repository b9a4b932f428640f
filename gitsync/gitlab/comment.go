package gitlab

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/zonegate/zonegate/gitsync/internal/comments"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// Comment returns the text of the installation's note, or "" if there is none.
func (f *Forge) Comment(ctx context.Context, number int) (string, error) {
	text, err := f.comments.Text(ctx, number)
	return text, f.failed(fmt.Sprintf("reading the notes of !%d", number), err)
}

// SetComment creates or edits the installation's one note, and writes nothing if it is the same. No part of the text runs as a
// quick action.
func (f *Forge) SetComment(ctx context.Context, number int, text string) error {
	return f.failed(fmt.Sprintf("commenting on !%d", number), f.comments.SetText(ctx, number, text))
}

type note struct {
	ID     int64
	Body   string
	Author user
	// System is true if GitLab wrote the note, to record what its author did.
	System    bool
	CreatedAt time.Time `json:"created_at"`
}

func (n *note) id() int64 { return n.ID }

func (f *Forge) notesPath(number int) string { return f.requestPath(number) + "/notes" }

// notes lists all notes of a merge request, oldest first.
func (f *Forge) notes(ctx context.Context, number int) ([]*note, error) {
	return list(ctx, f, f.notesPath(number), url.Values{"order_by": {"created_at"}, "sort": {"asc"}}, (*note).id)
}

// noteAPI makes GitLab's requests about notes. It names accounts by their ids.
type noteAPI struct{ forge *Forge }

func (a noteAPI) notePath(number int, id int64) string {
	return fmt.Sprintf("%s/%d", a.forge.notesPath(number), id)
}

func (a noteAPI) Self(ctx context.Context) (string, error) {
	id, err := a.forge.api.AccountID(ctx)
	return strconv.FormatInt(id, 10), err
}

func (a noteAPI) List(ctx context.Context, number int) ([]comments.Comment, error) {
	notes, err := a.forge.notes(ctx, number)
	var all []comments.Comment
	for _, n := range notes {
		if !n.System {
			all = append(all, comments.Comment{ID: n.ID, Author: strconv.FormatInt(n.Author.ID, 10), Body: unescapeNote(n.Body)})
		}
	}
	return all, err
}

func (a noteAPI) Create(ctx context.Context, number int, body string) (int64, error) {
	return a.write(ctx, http.MethodPost, a.forge.notesPath(number), body)
}

func (a noteAPI) Edit(ctx context.Context, number int, id int64, body string) error {
	_, err := a.write(ctx, http.MethodPut, a.notePath(number, id), body)
	return err
}

// write is the only place that sends a note's body. GitLab runs the commands in an edited note as it does in a new one.
func (a noteAPI) write(ctx context.Context, method, path, body string) (id int64, err error) {
	var written note
	_, err = a.forge.api.Call(ctx, method, path, map[string]string{"body": escapeNote(body)}, &written)
	return written.ID, err
}

func (a noteAPI) Delete(ctx context.Context, number int, id int64) error {
	_, err := a.forge.api.Call(ctx, http.MethodDelete, a.notePath(number, id), nil, nil)
	return err
}

func (noteAPI) StatusCode(err error) int { return forgehttp.StatusCode(err) }
