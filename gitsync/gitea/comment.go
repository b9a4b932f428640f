package gitea

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

// settleTime is how long an unanswered request is given to take effect.
const settleTime = 15 * time.Second

type account struct{ ID int64 }

type comment struct {
	ID   int64
	Body string
	User account
}

// Comment returns the text of the installation's comment, or "" if there is none.
func (f *Forge) Comment(ctx context.Context, number int) (string, error) {
	ours, err := f.ourComments(ctx, number)
	if len(ours) == 0 {
		return "", f.failed(fmt.Sprintf("reading the comments of #%d", number), err)
	}
	text, _ := forgetext.Unwrap(f.owner, ours[0].Body)
	return text, nil
}

// SetComment creates or edits the installation's one comment, and writes nothing if it is the same.
func (f *Forge) SetComment(ctx context.Context, number int, text string) error {
	return f.failed(fmt.Sprintf("commenting on #%d", number), f.setComment(ctx, number, text))
}

func (f *Forge) setComment(ctx context.Context, number int, text string) error {
	if err := forgetext.CheckText(text); err != nil {
		return err
	}
	if err := f.writing.Acquire(ctx); err != nil {
		return err
	}
	defer f.writing.Release()
	ours, err := f.ourComments(ctx, number)
	if err != nil {
		return err
	}
	body := forgetext.Wrap(f.owner, text)
	if len(ours) == 0 {
		return f.createComment(ctx, number, body)
	}
	if ours[0].Body != body {
		_, err := f.call(ctx, http.MethodPatch, f.commentPath(ours[0]), map[string]string{"body": body}, new(comment))
		if statusCode(err) == http.StatusNotFound {
			err = f.createComment(ctx, number, body)
		}
		if err != nil {
			return err
		}
	}
	// Two processes may each have posted a comment. Only the oldest is kept current, so the others must not go on
	// showing an old plan.
	for _, extra := range ours[1:] {
		_, err := f.call(ctx, http.MethodDelete, f.commentPath(extra), nil, nil)
		if err != nil && statusCode(err) != http.StatusNotFound {
			return err
		}
	}
	return nil
}

func (f *Forge) commentPath(c *comment) string {
	return fmt.Sprintf("%s/issues/comments/%d", f.repoPath, c.ID)
}

func (f *Forge) commentsPath(number int) string {
	return fmt.Sprintf("%s/issues/%d/comments", f.repoPath, number)
}

func (f *Forge) createComment(ctx context.Context, number int, body string) error {
	if sent, _ := f.unanswered.Get(number); time.Since(sent) < settleTime {
		return errors.New("an earlier comment got no answer and may yet appear; not posting another for a few seconds")
	}
	sent := time.Now()
	_, err := f.call(ctx, http.MethodPost, f.commentsPath(number), map[string]string{"body": body}, new(comment))
	if err != nil && statusCode(err)/100 != 4 {
		f.unanswered.Put(number, sent, 1)
	}
	return err
}

// ourComments lists, oldest first, the comments that have both our tag and our author.
func (f *Forge) ourComments(ctx context.Context, number int) ([]*comment, error) {
	if number <= 0 {
		return nil, errors.New("not a pull request's number")
	}
	self, err := f.accountID(ctx)
	if err != nil {
		return nil, fmt.Errorf("finding our own account: %w", err)
	}
	all, err := list(ctx, f, f.commentsPath(number)+"?", func(c *comment) int64 { return c.ID })
	return slices.DeleteFunc(all, func(c *comment) bool {
		_, tagged := forgetext.Unwrap(f.owner, c.Body)
		return !tagged || c.User.ID != self
	}), err
}

// accountID returns the id of the token's account. It asks Gitea again when the token changes, since the new one
// may belong to another account.
func (f *Forge) accountID(ctx context.Context) (int64, error) {
	token, err := f.token(ctx)
	if err != nil {
		return 0, err
	}
	if id, ok := f.accounts.Get(token); ok {
		return id, nil
	}
	var self account
	if _, err := f.call(ctx, http.MethodGet, "user", nil, &self); err != nil {
		return 0, err
	}
	if self.ID == 0 {
		return 0, errors.New("the answer does not say whose the token is")
	}
	f.accounts.Put(token, self.ID, 1)
	return self.ID, nil
}
