package giteatest

import (
	"fmt"
	"net/http"
)

// Organisation has the teams that AddTeam makes. The repository is not its own.
const Organisation = "corp"

// AddWriters makes users who may write to the repository.
func (s *Server) AddWriters(users ...string) {
	s.t.Helper()
	for _, name := range users {
		s.call(owner, http.MethodPost, "/admin/users", object{
			"username": name, "email": name + "@example.test", "password": s.password, "must_change_password": false,
		}, nil)
		s.call(owner, http.MethodPut, s.path("/collaborators/%s", name), object{"permission": "write"}, nil)
	}
}

// AddTeam makes a team of Organisation, and returns its id. The token's user is "bot". The first call replaces Token with one
// that also has the scope read:organization.
func (s *Server) AddTeam(name string, members ...string) int {
	s.t.Helper()
	if !s.organised {
		s.organised = true
		s.call(owner, http.MethodPost, "/orgs", object{"username": Organisation}, nil)
		var token struct{ SHA1 string }
		scopes := []string{"write:repository", "write:issue", "read:user", "read:organization"}
		s.call(bot, http.MethodPost, "/users/"+bot+"/tokens", object{"name": "reviews", "scopes": scopes}, &token)
		s.Token = token.SHA1
	}
	var team struct{ ID int }
	s.call(owner, http.MethodPost, "/orgs/"+Organisation+"/teams", object{"name": name, "permission": "read", "units": []string{"repo.code"}}, &team)
	for _, user := range members {
		s.Join(team.ID, user)
	}
	return team.ID
}

// Join adds a user to a team.
func (s *Server) Join(team int, user string) {
	s.t.Helper()
	s.call(owner, http.MethodPut, fmt.Sprintf("/teams/%d/members/%s", team, user), nil, nil)
}

// Approve approves a pull request's head, and returns the review's id.
func (s *Server) Approve(number int, user string) int {
	s.t.Helper()
	return s.review(number, user, "APPROVED")
}

// RequestChanges is Approve with the opposite verdict.
func (s *Server) RequestChanges(number int, user string) int {
	s.t.Helper()
	return s.review(number, user, "REQUEST_CHANGES")
}

func (s *Server) review(number int, user, event string) int {
	s.t.Helper()
	var review struct{ ID int }
	s.call(user, http.MethodPost, s.path("/pulls/%d/reviews", number), object{"event": event, "body": "Reviewed"}, &review)
	return review.ID
}

// RequestReview asks a user for a review.
func (s *Server) RequestReview(number int, user string) {
	s.t.Helper()
	s.call(owner, http.MethodPost, s.path("/pulls/%d/requested_reviewers", number), object{"reviewers": []string{user}}, nil)
}

// DismissReview dismisses a review of an open pull request.
func (s *Server) DismissReview(number, review int) {
	s.t.Helper()
	s.call(owner, http.MethodPost, s.path("/pulls/%d/reviews/%d/dismissals", number, review), object{"message": "No"}, nil)
}

// DeleteReview deletes a review, also after the merge.
func (s *Server) DeleteReview(number, review int) {
	s.t.Helper()
	s.call(owner, http.MethodDelete, s.path("/pulls/%d/reviews/%d", number, review), nil, nil)
}

// HeadBranch returns the branch that a pull request is from.
func (s *Server) HeadBranch(number int) string {
	s.t.Helper()
	return s.pull(number).Head.Ref
}
