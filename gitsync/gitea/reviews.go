package gitea

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

var _ gitsync.ReviewReader = (*Forge)(nil)

// Approvals returns who approved a pull request's final head. A review can be deleted after the merge, so a later answer
// may name fewer users.
func (f *Forge) Approvals(ctx context.Context, number int) (gitsync.Approvals, error) {
	approvals, err := f.approvals(ctx, number)
	return approvals, f.failed(fmt.Sprintf("reading the reviews of #%d", number), err)
}

func (f *Forge) approvals(ctx context.Context, number int) (gitsync.Approvals, error) {
	path := fmt.Sprintf("%s/pulls/%d", f.repoPath, number)
	var p pull
	if err := f.api.Get(ctx, path, &p); err != nil {
		return gitsync.Approvals{}, err
	}
	head, err := f.finalHead(ctx, &p)
	if err != nil {
		return gitsync.Approvals{}, err
	}
	reviews, err := f.reviews(ctx, path)
	if err != nil {
		return gitsync.Approvals{}, err
	}
	return gitsync.Approvals{Head: head, Users: forgehttp.Approvers(reviews, p.User, head.Commit, p.MergedAt)}, nil
}

// reviews reads pages until one brings nothing. A short page does not end this list: Gitea takes other people's pending
// reviews out of a page after it has cut it, and may give no link to the next.
func (f *Forge) reviews(ctx context.Context, pullPath string) ([]*forgehttp.Review, error) {
	page := pages[forgehttp.Review](ctx, f, pullPath+"/reviews?")
	return forgehttp.ListAll((*forgehttp.Review).Key, pageSize, func(n int) ([]*forgehttp.Review, bool, error) {
		items, linked, err := page(n)
		return items, linked || len(items) > 0, err
	})
}

// finalHead does not believe the head of a merged pull request, which follows later pushes to its branch. Its ref stays.
func (f *Forge) finalHead(ctx context.Context, p *pull) (gitsync.Ref, error) {
	head := gitsync.Ref{Name: fmt.Sprintf("refs/pull/%d/head", p.Number)}
	if !p.Merged {
		head.Commit = p.Head.SHA
		return head, forgetext.CheckHash(head.Commit)
	}
	var refs []struct {
		Ref    string
		Object struct{ SHA gitsync.Hash }
	}
	if err := f.api.Get(ctx, fmt.Sprintf("%s/git/refs/pull/%d/", f.repoPath, p.Number), &refs); err != nil {
		return head, err
	}
	for _, ref := range refs {
		if ref.Ref == head.Name {
			head.Commit = ref.Object.SHA
		}
	}
	return head, forgetext.CheckHash(head.Commit)
}

type team struct {
	ID   int64
	Name string
}

func (t *team) id() int64 { return t.ID }

// IsMember reports whether a user is in a team. Gitea shows that only to the team's members and the organisation's owners.
func (f *Forge) IsMember(ctx context.Context, name, user string) (bool, error) {
	org, short, _ := strings.Cut(name, "/")
	search := "orgs/" + url.PathEscape(org) + "/teams/search?q=" + url.QueryEscape(short) + "&"
	teams, err := forgehttp.ListAll((*team).id, pageSize, func(n int) ([]*team, bool, error) {
		var found struct{ Data []*team }
		header, err := f.api.Call(ctx, http.MethodGet, search+pageQuery(n), nil, &found)
		return found.Data, linksToNextPage(header), err
	})
	if err != nil {
		return false, f.membershipFailed(name, err)
	}
	i := slices.IndexFunc(teams, func(t *team) bool { return strings.EqualFold(t.Name, short) })
	if i < 0 {
		return false, teamHidden(name)
	}
	var member forgehttp.Account
	err = f.api.Get(ctx, fmt.Sprintf("teams/%d/members/%s", teams[i].ID, url.PathEscape(user)), &member)
	switch {
	case forgehttp.IsNotFound(err):
		return false, nil
	case err != nil:
		return false, f.membershipFailed(name, err)
	}
	return strings.EqualFold(member.Login, user), nil
}

func (f *Forge) membershipFailed(team string, err error) error {
	if code := forgehttp.StatusCode(err); code == http.StatusNotFound || code == http.StatusForbidden {
		return teamHidden(team)
	}
	return f.failed("reading the members of @"+team, err)
}

func teamHidden(team string) error {
	return fmt.Errorf("@%s: %w (the token needs read:organization, and its account must be in the team)", team, gitsync.ErrTeamHidden)
}

// PullUpdates says when each open pull request last changed.
func (f *Forge) PullUpdates(ctx context.Context) (map[int]time.Time, error) {
	listed, err := f.openPulls(ctx)
	if err != nil {
		return nil, f.failed("listing pull requests", err)
	}
	updates := make(map[int]time.Time, len(listed))
	for _, p := range listed {
		updates[p.Number] = p.Updated
	}
	return updates, nil
}
