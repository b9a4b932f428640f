// Package comments keeps an installation's one comment on each pull request, in the same way on every forge.
//
// A comment is ours if it starts with the installation's tag and our own account wrote it. Anyone can paste the tag, and
// several installations can share an account, so neither is enough alone. The oldest such comment is edited in place,
// and any others are deleted. A forge supplies only the requests, as an API.
package comments

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
	"github.com/zonegate/zonegate/gitsync/internal/lru"
)

// SettleTime is how long an unanswered request may yet take effect. GitHub, for one, ends its own work on a request
// after ten seconds.
const SettleTime = 15 * time.Second

// rememberedPulls bounds the pull requests whose latest write is remembered.
const rememberedPulls = 4096

// Comment is anyone's comment on a pull request.
type Comment struct {
	ID int64
	// Author names the account that wrote it, in the form that API.Self returns.
	Author string
	Body   string
}

// API is a forge's requests about comments. Each number is a pull request's, and is positive.
//
// A body must be read back exactly as it was written, or it would be written again on each call. Every body starts and
// ends with a tag, so a server may trim it. If a server changes or acts on what lies between the tags, Create and Edit
// must encode the body, and List and Get must decode it.
type API interface {
	// Self names the account that the credential writes as.
	Self(ctx context.Context) (string, error)
	// List returns all comments of a pull request, oldest first.
	List(ctx context.Context, number int) ([]Comment, error)
	// Create posts a comment, and returns its id.
	Create(ctx context.Context, number int, body string) (id int64, err error)
	Edit(ctx context.Context, number int, id int64, body string) error
	Delete(ctx context.Context, number int, id int64) error
	// StatusCode returns the HTTP status behind an error of the other methods, or 0 if there was no answer. After any
	// failed Create but one with a 4xx status, the comment may have been posted all the same.
	StatusCode(err error) int
}

// LaggingAPI is an API whose List may leave out a comment that was just posted.
type LaggingAPI interface {
	API
	// Get reads one comment, and does not lag.
	Get(ctx context.Context, number int, id int64) (Comment, error)
}

// Lock lets one caller write at a time.
type Lock interface {
	Acquire(ctx context.Context) error
	Release()
}

// Options says whose comments to keep, and where.
type Options struct {
	// Owner names the installation.
	Owner string
	// API may be a LaggingAPI.
	API API
	// Writing is held from the read that finds a write necessary until that write has ended.
	Writing Lock
	// BeforeWrite, unless it is nil, is called before each write. It may delay the write, or refuse it.
	BeforeWrite func(context.Context) error
	// Now defaults to time.Now.
	Now func() time.Time
}

// Keeper reads and writes one installation's comments. It is safe for concurrent use.
type Keeper struct {
	Options
	latest *lru.Cache[int, latestWrite]
}

// latestWrite is what we know about our comment on a pull request that the forge's list may not show yet.
type latestWrite struct {
	id int64
	// unanswered is when a comment was posted that may or may not have arrived.
	unanswered time.Time
}

// New makes no request.
func New(o Options) *Keeper {
	if o.BeforeWrite == nil {
		o.BeforeWrite = func(context.Context) error { return nil }
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	return &Keeper{Options: o, latest: lru.New[int, latestWrite](rememberedPulls)}
}

// Text returns the text of the installation's comment, or "" if there is none.
func (k *Keeper) Text(ctx context.Context, number int) (string, error) {
	ours, err := k.ours(ctx, number)
	if err != nil || len(ours) == 0 {
		return "", err
	}
	text, _ := forgetext.Unwrap(k.Owner, ours[0].Body)
	return text, nil
}

// SetText creates or edits the installation's one comment, and writes nothing if it is the same.
func (k *Keeper) SetText(ctx context.Context, number int, text string) error {
	if err := forgetext.CheckText(text); err != nil {
		return err
	}
	if err := k.Writing.Acquire(ctx); err != nil {
		return err
	}
	defer k.Writing.Release()
	ours, err := k.ours(ctx, number)
	if err != nil {
		return err
	}
	body := forgetext.Wrap(k.Owner, text)
	if len(ours) == 0 {
		return k.create(ctx, number, body)
	}
	oldest, extras := ours[0], ours[1:]
	k.latest.Put(number, latestWrite{id: oldest.ID}, 1)
	if oldest.Body != body {
		if err := k.edit(ctx, number, oldest.ID, body); err != nil {
			return err
		}
	}
	// Two processes may each have posted a comment. Only the oldest is kept current, so the others must not go on
	// showing an old plan.
	for _, extra := range extras {
		if err := k.delete(ctx, number, extra.ID); err != nil {
			return err
		}
	}
	return nil
}

func (k *Keeper) create(ctx context.Context, number int, body string) error {
	latest, _ := k.latest.Get(number)
	if k.Now().Sub(latest.unanswered) < SettleTime {
		return errors.New("an earlier comment got no answer and may yet appear; not posting another for a few seconds")
	}
	if err := k.BeforeWrite(ctx); err != nil {
		return err
	}
	sent := k.Now()
	id, err := k.API.Create(ctx, number, body)
	latest = latestWrite{id: id}
	if err != nil && k.API.StatusCode(err)/100 != 4 {
		latest.unanswered = sent
	}
	k.latest.Put(number, latest, 1)
	return err
}

// edit posts a new comment if someone has just deleted the old one.
func (k *Keeper) edit(ctx context.Context, number int, id int64, body string) error {
	if err := k.BeforeWrite(ctx); err != nil {
		return err
	}
	err := k.API.Edit(ctx, number, id, body)
	if k.isGone(err) {
		return k.create(ctx, number, body)
	}
	return err
}

func (k *Keeper) delete(ctx context.Context, number int, id int64) error {
	if err := k.BeforeWrite(ctx); err != nil {
		return err
	}
	err := k.API.Delete(ctx, number, id)
	if k.isGone(err) {
		return nil
	}
	return err
}

// ours lists, oldest first, the comments that have both our tag and our author.
func (k *Keeper) ours(ctx context.Context, number int) ([]Comment, error) {
	if number <= 0 { // GitHub's client takes 0 for the whole repository
		return nil, errors.New("not a pull request's number")
	}
	self, err := k.API.Self(ctx)
	if err != nil {
		return nil, fmt.Errorf("finding our own account: %w", err)
	}
	isAnothers := func(c Comment) bool {
		_, tagged := forgetext.Unwrap(k.Owner, c.Body)
		return !tagged || c.Author != self
	}
	listed, err := k.API.List(ctx, number)
	if err != nil {
		return nil, err
	}
	ours := slices.DeleteFunc(listed, isAnothers)
	if len(ours) > 0 {
		return ours, nil
	}
	unlisted, err := k.unlisted(ctx, number)
	return slices.DeleteFunc(unlisted, isAnothers), err
}

// unlisted reads the comment that we last wrote, for a forge whose list may not show it yet. It returns one comment or none.
func (k *Keeper) unlisted(ctx context.Context, number int) ([]Comment, error) {
	api, lags := k.API.(LaggingAPI)
	latest, _ := k.latest.Get(number)
	if !lags || latest.id == 0 {
		return nil, nil
	}
	comment, err := api.Get(ctx, number, latest.id)
	switch {
	case k.isGone(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return []Comment{comment}, nil
}

func (k *Keeper) isGone(err error) bool {
	return err != nil && k.API.StatusCode(err) == http.StatusNotFound
}
