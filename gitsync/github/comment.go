package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

const (
	// settleTime is how long an unanswered request may yet take effect: GitHub ends its own work on
	// one after ten seconds.
	settleTime = 15 * time.Second
)

// commentMemo remembers our latest write to a pull request, because GitHub's list of comments may not show it yet.
type commentMemo struct {
	id int64
	// unanswered is when a comment was posted that may or may not have arrived.
	unanswered time.Time
}

// Comment returns the text of the installation's comment, or "" if there is none.
func (f *Forge) Comment(ctx context.Context, number int) (string, error) {
	ours, err := f.ourComments(ctx, number)
	if err != nil {
		return "", f.failed(fmt.Sprintf("reading the comments of #%d", number), err)
	}
	if len(ours) == 0 {
		return "", nil
	}
	text, _ := forgetext.Unwrap(f.owner, ours[0].GetBody())
	return text, nil
}

// SetComment creates or edits the installation's one comment, and writes nothing if it is the same.
func (f *Forge) SetComment(ctx context.Context, number int, text string) error {
	// Trying a locked pull request again and again must not spend the writes that others wait for.
	if refused, _ := f.refusing.Get(number); refused {
		ctx = gitsync.Routine(ctx)
	}
	err := f.setComment(ctx, number, text)
	if err == nil || statusCode(err) == http.StatusForbidden {
		f.refusing.Put(number, err != nil, 1)
	}
	if err != nil {
		return f.failed(fmt.Sprintf("commenting on #%d", number), err)
	}
	return nil
}

func (f *Forge) setComment(ctx context.Context, number int, text string) error {
	if err := forgetext.CheckText(text); err != nil {
		return err
	}
	if err := f.writes.begin(ctx); err != nil {
		return err
	}
	defer f.writes.end()
	ours, err := f.ourComments(ctx, number)
	if err != nil {
		return err
	}
	body := forgetext.Wrap(f.owner, text)
	if len(ours) == 0 {
		return f.createComment(ctx, number, body)
	}
	f.comments.Put(number, commentMemo{id: ours[0].GetID()}, 1)
	if ours[0].GetBody() != body {
		if err := f.writes.spend(ctx); err != nil {
			return err
		}
		_, _, err := f.api.Issues.EditComment(ctx, f.org, f.repo, ours[0].GetID(), &gh.IssueComment{Body: &body})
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
		if err := f.writes.spend(ctx); err != nil {
			return err
		}
		_, err := f.api.Issues.DeleteComment(ctx, f.org, f.repo, extra.GetID())
		if err != nil && statusCode(err) != http.StatusNotFound {
			return err
		}
	}
	return nil
}

func (f *Forge) createComment(ctx context.Context, number int, body string) error {
	if memo, _ := f.comments.Get(number); f.now().Sub(memo.unanswered) < settleTime {
		return errors.New("an earlier comment got no answer and may yet appear; not posting another for a few seconds")
	}
	if err := f.writes.spend(ctx); err != nil {
		return err
	}
	sent := f.now()
	created, _, err := f.api.Issues.CreateComment(ctx, f.org, f.repo, number, &gh.IssueComment{Body: &body})
	memo := commentMemo{id: created.GetID()}
	if err != nil && statusCode(err)/100 != 4 && !errors.As(err, new(limitError)) {
		memo.unanswered = sent
	}
	f.comments.Put(number, memo, 1)
	return err
}

// ourComments lists, oldest first, the comments that have both our tag and our author.
func (f *Forge) ourComments(ctx context.Context, number int) ([]*gh.IssueComment, error) {
	if number <= 0 { // go-github takes 0 for the whole repository
		return nil, errors.New("not a pull request's number")
	}
	login, err := f.auth.login(ctx)
	if err != nil {
		return nil, fmt.Errorf("finding our own login: %w", err)
	}
	isOurs := func(c *gh.IssueComment) bool {
		_, tagged := forgetext.Unwrap(f.owner, c.GetBody())
		return tagged && strings.EqualFold(c.GetUser().GetLogin(), login)
	}
	all, err := listAll((*gh.IssueComment).GetID, func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return f.api.Issues.ListComments(ctx, f.org, f.repo, number, &gh.IssueListCommentsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	var ours []*gh.IssueComment
	for _, c := range all {
		if isOurs(c) {
			ours = append(ours, c)
		}
	}
	if memo, _ := f.comments.Get(number); len(ours) == 0 && memo.id != 0 {
		c, _, err := f.api.Issues.GetComment(ctx, f.org, f.repo, memo.id)
		if err != nil && statusCode(err) != http.StatusNotFound {
			return nil, err
		}
		if isOurs(c) {
			ours = append(ours, c)
		}
	}
	return ours, nil
}
