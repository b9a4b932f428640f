package githubtest

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/zonegate/zonegate/gitsync"
)

// Author is the user who opens every pull request.
const Author = "author"

// ReviewState is what a review says.
type ReviewState string

// The states of a review.
const (
	Approved         ReviewState = "APPROVED"
	ChangesRequested ReviewState = "CHANGES_REQUESTED"
	Commented        ReviewState = "COMMENTED"
	// Unsubmitted is a draft, which has no time.
	Unsubmitted ReviewState = "PENDING"
	dismissed   ReviewState = "DISMISSED"
)

// Review describes a review to add.
type Review struct {
	// User is "" for an account that was deleted.
	User  string
	State ReviewState
	// CommitGone makes its commit null, as when that was force-pushed away and collected.
	CommitGone bool
}

type review struct {
	Review
	commit    gitsync.Hash
	submitted time.Time
}

// Team is a team of an organisation.
type Team struct {
	// Invited users have a membership too, which is pending.
	Members, Invited []string
	// HiddenBy is the status, 403 or 404, of every answer about a team that the token may not see.
	HiddenBy int
}

// SetTeam creates or replaces the team "org/slug".
func (s *Server) SetTeam(name string, team Team) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.teams[name] = team
}

// AddReview reviews a pull request's head. It works after the merge too, and is then at least a second later.
func (s *Server) AddReview(number int, r Review) error {
	return s.act("pull_request_review", "submitted", func() error {
		p := s.pull(number)
		switch {
		case p == nil:
			return fmt.Errorf("there is no pull request #%d", number)
		case r.User == Author && r.State == Approved:
			return errors.New("an author cannot approve")
		}
		added := review{Review: r, commit: p.head(), submitted: time.Now()}
		switch {
		case r.State == Unsubmitted:
			added.submitted = time.Time{}
		case !p.mergedAt.IsZero():
			added.submitted = added.submitted.Add(time.Second)
		}
		p.reviews, p.updatedAt = append(p.reviews, added), time.Now()
		return nil
	})
}

// Dismiss dismisses a user's last approval. The earlier ones stay as they are.
func (s *Server) Dismiss(number int, user string) error {
	return s.change(number, "pull_request_review", "dismissed", func(p *pull) error {
		for i, r := range slices.Backward(p.reviews) {
			if r.User == user && r.State == Approved {
				p.reviews[i].State = dismissed
				return nil
			}
		}
		return fmt.Errorf("%s has not approved #%d", user, number)
	})
}

// PushSameDiff gives a pull request a new head with the same changes, as a rebase does. Its approvals move to that head.
func (s *Server) PushSameDiff(number int) error {
	return s.change(number, "pull_request", "synchronize", func(p *pull) error {
		head, err := s.repo.Commit(p.ref(), "", "Update branch", nil)
		if err != nil {
			return err
		}
		for i, r := range p.reviews {
			if r.State == Approved && r.commit == p.head() {
				p.reviews[i].commit = head
			}
		}
		p.commits, p.pushedAt = append(p.commits, head), time.Now()
		return s.dequeue(p)
	})
}

func (s *Server) userJSON(login string) any {
	if login == "" {
		return nil
	}
	if s.userIDs[login] == 0 {
		s.userIDs[login] = len(s.userIDs) + 1
	}
	return object{"login": login, "id": s.userIDs[login]}
}

func (s *Server) listReviews(c call) (int, any) {
	number, _ := strconv.Atoi(c.PathValue("number"))
	p := s.pull(number)
	if p == nil {
		return notFound()
	}
	var items []object
	for i, r := range p.reviews {
		item := object{"id": 1<<32 + i, "user": s.userJSON(r.User), "state": r.State, "commit_id": r.commit}
		if r.CommitGone {
			item["commit_id"] = nil
		}
		if r.State != Unsubmitted {
			item["submitted_at"] = timestamp(r.submitted)
		}
		items = append(items, item)
	}
	return http.StatusOK, s.page(c, items)
}

func (s *Server) getTeam(c call) (int, any) {
	team, exists := s.teams[c.PathValue("org")+"/"+c.PathValue("slug")]
	switch {
	case !exists:
		return notFound()
	case team.HiddenBy != 0:
		return refuse(team.HiddenBy, http.StatusText(team.HiddenBy))
	}
	return http.StatusOK, object{"slug": c.PathValue("slug")}
}

// getMembership gives the same 404 for a user who is no member and for a team that is hidden.
func (s *Server) getMembership(c call) (int, any) {
	if status, refusal := s.getTeam(c); status != http.StatusOK {
		return status, refusal
	}
	team := s.teams[c.PathValue("org")+"/"+c.PathValue("slug")]
	switch user := c.PathValue("user"); {
	case slices.Contains(team.Members, user):
		return http.StatusOK, object{"state": "active", "role": "member"}
	case slices.Contains(team.Invited, user):
		return http.StatusOK, object{"state": "pending", "role": "member"}
	}
	return notFound()
}
