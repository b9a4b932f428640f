package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/comments"
)

// Comment returns the text of the installation's comment, or "" if there is none.
func (f *Forge) Comment(ctx context.Context, number int) (string, error) {
	text, err := f.comments.Text(ctx, number)
	if err != nil {
		return "", f.failed(fmt.Sprintf("reading the comments of #%d", number), err)
	}
	return text, nil
}

// SetComment creates or edits the installation's one comment, and writes nothing if it is the same.
func (f *Forge) SetComment(ctx context.Context, number int, text string) error {
	// Trying a locked pull request again and again must not spend the writes that others wait for.
	if refused, _ := f.refusing.Get(number); refused {
		ctx = gitsync.Routine(ctx)
	}
	err := f.comments.SetText(ctx, number, text)
	if err == nil || statusCode(err) == http.StatusForbidden {
		f.refusing.Put(number, err != nil, 1)
	}
	if err != nil {
		return f.failed(fmt.Sprintf("commenting on #%d", number), err)
	}
	return nil
}

// commentAPI makes GitHub's requests about comments. It names accounts by their logins in lower case, since GitHub
// ignores the case.
type commentAPI struct{ forge *Forge }

var _ comments.LaggingAPI = commentAPI{}

func convertComment(c *gh.IssueComment) comments.Comment {
	return comments.Comment{ID: c.GetID(), Author: strings.ToLower(c.GetUser().GetLogin()), Body: c.GetBody()}
}

func (a commentAPI) Self(ctx context.Context) (string, error) {
	login, err := a.forge.auth.login(ctx)
	return strings.ToLower(login), err
}

func (a commentAPI) List(ctx context.Context, number int) ([]comments.Comment, error) {
	f := a.forge
	listed, err := listAll((*gh.IssueComment).GetID, func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return f.api.Issues.ListComments(ctx, f.org, f.repo, number, &gh.IssueListCommentsOptions{ListOptions: page})
	})
	var all []comments.Comment
	for _, c := range listed {
		all = append(all, convertComment(c))
	}
	return all, err
}

func (a commentAPI) Get(ctx context.Context, _ int, id int64) (comments.Comment, error) {
	f := a.forge
	comment, _, err := f.api.Issues.GetComment(ctx, f.org, f.repo, id)
	return convertComment(comment), err
}

func (a commentAPI) Create(ctx context.Context, number int, body string) (int64, error) {
	f := a.forge
	created, _, err := f.api.Issues.CreateComment(ctx, f.org, f.repo, number, &gh.IssueComment{Body: &body})
	return created.GetID(), err
}

func (a commentAPI) Edit(ctx context.Context, _ int, id int64, body string) error {
	f := a.forge
	_, _, err := f.api.Issues.EditComment(ctx, f.org, f.repo, id, &gh.IssueComment{Body: &body})
	return err
}

func (a commentAPI) Delete(ctx context.Context, _ int, id int64) error {
	f := a.forge
	_, err := f.api.Issues.DeleteComment(ctx, f.org, f.repo, id)
	return err
}

// StatusCode counts a request that a rate limit stopped as refused, also if it was never sent.
func (commentAPI) StatusCode(err error) int {
	if errors.As(err, new(limitError)) {
		return http.StatusTooManyRequests
	}
	return statusCode(err)
}
