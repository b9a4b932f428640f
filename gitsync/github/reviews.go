package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

var _ gitsync.ReviewReader = (*Forge)(nil)

// Approvals returns who approved a pull request's final head. GitHub moves an approval to a new head that has the same diff.
func (f *Forge) Approvals(ctx context.Context, number int) (gitsync.Approvals, error) {
	approvals, err := f.approvals(ctx, number)
	if err != nil {
		return gitsync.Approvals{}, f.failed(fmt.Sprintf("reading the reviews of #%d", number), err)
	}
	return approvals, nil
}

func (f *Forge) approvals(ctx context.Context, number int) (gitsync.Approvals, error) {
	var p pull
	if _, err := f.get(ctx, fmt.Sprintf("pulls/%d", number), &p); err != nil {
		return gitsync.Approvals{}, err
	}
	converted, err := p.convert()
	if err != nil {
		return gitsync.Approvals{}, err
	}
	path := fmt.Sprintf("pulls/%d/reviews?", number)
	reviews, err := forgehttp.ListAll((*forgehttp.Review).Key, pageSize, pages[forgehttp.Review](ctx, f, path))
	if err != nil {
		return gitsync.Approvals{}, err
	}
	author := forgehttp.Account{ID: p.GetUser().GetID()}
	return gitsync.Approvals{
		Head:  gitsync.Ref{Name: fmt.Sprintf("refs/pull/%d/head", number), Commit: converted.Head},
		Users: forgehttp.Approvers(reviews, author, converted.Head, p.GetMergedAt().Time),
	}, nil
}

// IsMember reports whether a user is an active member of a team, or of one of its child teams.
func (f *Forge) IsMember(ctx context.Context, team, user string) (bool, error) {
	org, slug, _ := strings.Cut(team, "/")
	if strings.Contains(slug, "/") {
		return false, fmt.Errorf("@%s: %w (on GitHub a team is @org/team, also if it is a child team)", team, gitsync.ErrTeamHidden)
	}
	// A membership is "not found" also if the team cannot be seen, so the team is read first.
	_, _, err := f.api.Teams.GetTeamBySlug(ctx, org, slug)
	if err != nil {
		return false, f.membershipFailed(team, err)
	}
	membership, _, err := f.api.Teams.GetTeamMembershipBySlug(ctx, org, slug, url.PathEscape(user))
	switch {
	case statusCode(err) == http.StatusNotFound:
		return false, nil
	case err != nil:
		return false, f.membershipFailed(team, err)
	}
	return membership.GetState() == "active", nil
}

func (f *Forge) membershipFailed(team string, err error) error {
	if code := statusCode(err); code == http.StatusNotFound || code == http.StatusForbidden {
		return fmt.Errorf("@%s: %w (the credential needs to read the organisation's members)", team, gitsync.ErrTeamHidden)
	}
	return f.failed("reading the members of @"+team, err)
}

// PullUpdates says when each open pull request last changed. It reads the list of OpenPulls, so it mostly costs a 304.
func (f *Forge) PullUpdates(ctx context.Context) (map[int]time.Time, error) {
	listed, err := f.openPulls(ctx)
	if err != nil {
		return nil, f.failed("listing pull requests", err)
	}
	updates := make(map[int]time.Time, len(listed))
	for _, p := range listed {
		updates[p.number()] = p.GetUpdatedAt().Time
	}
	return updates, nil
}
