package gitea

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/zonegate/zonegate/gitsync/internal/comments"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// Comment returns the text of the installation's comment, or "" if there is none.
func (f *Forge) Comment(ctx context.Context, number int) (string, error) {
	text, err := f.comments.Text(ctx, number)
	return text, f.failed(fmt.Sprintf("reading the comments of #%d", number), err)
}

// SetComment creates or edits the installation's one comment, and writes nothing if it is the same.
func (f *Forge) SetComment(ctx context.Context, number int, text string) error {
	return f.failed(fmt.Sprintf("commenting on #%d", number), f.comments.SetText(ctx, number, text))
}

type comment struct {
	ID   int64
	Body string
	User forgehttp.Account
}

func (c *comment) id() int64 { return c.ID }

// commentAPI makes Gitea's requests about comments. It names accounts by their ids.
type commentAPI struct{ forge *Forge }

func (a commentAPI) listPath(number int) string {
	return fmt.Sprintf("%s/issues/%d/comments", a.forge.repoPath, number)
}

func (a commentAPI) commentPath(id int64) string {
	return fmt.Sprintf("%s/issues/comments/%d", a.forge.repoPath, id)
}

func (a commentAPI) Self(ctx context.Context) (string, error) {
	id, err := a.forge.api.AccountID(ctx)
	return strconv.FormatInt(id, 10), err
}

func (a commentAPI) List(ctx context.Context, number int) ([]comments.Comment, error) {
	listed, err := list(ctx, a.forge, a.listPath(number)+"?", (*comment).id)
	var all []comments.Comment
	for _, c := range listed {
		all = append(all, comments.Comment{ID: c.ID, Author: strconv.FormatInt(c.User.ID, 10), Body: c.Body})
	}
	return all, err
}

func (a commentAPI) Create(ctx context.Context, number int, body string) (int64, error) {
	var created comment
	_, err := a.forge.api.Call(ctx, http.MethodPost, a.listPath(number), map[string]string{"body": body}, &created)
	return created.ID, err
}

func (a commentAPI) Edit(ctx context.Context, _ int, id int64, body string) error {
	_, err := a.forge.api.Call(ctx, http.MethodPatch, a.commentPath(id), map[string]string{"body": body}, new(comment))
	return err
}

func (a commentAPI) Delete(ctx context.Context, _ int, id int64) error {
	_, err := a.forge.api.Call(ctx, http.MethodDelete, a.commentPath(id), nil, nil)
	return err
}

func (commentAPI) StatusCode(err error) int { return forgehttp.StatusCode(err) }
