package gitlabtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

type approval struct {
	user string
	time time.Time
}

// Approve approves a merge request. The author may do so too. A user whose approval stands cannot approve again, even after a
// push. It works after the merge, as on older servers.
func (s *Server) Approve(number int, user string) error {
	return s.act(requestHook, func() error {
		r := s.request(number)
		if r == nil {
			return fmt.Errorf("there is no merge request !%d", number)
		}
		return s.approve(r, user)
	})
}

func (s *Server) approve(r *request, user string) error {
	if slices.ContainsFunc(r.approvals, func(a approval) bool { return a.user == user }) {
		return fmt.Errorf("%s has already approved !%d", user, r.number)
	}
	r.approvals = append(r.approvals, approval{user: user, time: s.tick()})
	return s.inBackground(func() error {
		s.addSystemNote(r, user, "approved this merge request")
		return nil
	})
}

// Unapprove revokes a user's approval of an open merge request.
func (s *Server) Unapprove(number int, user string) error {
	return s.change(number, func(r *request) error {
		i := slices.IndexFunc(r.approvals, func(a approval) bool { return a.user == user })
		if i < 0 {
			return fmt.Errorf("%s has not approved !%d", user, number)
		}
		r.approvals = slices.Delete(r.approvals, i, i+1)
		s.addSystemNote(r, user, "unapproved this merge request")
		return nil
	})
}

func (s *Server) getApprovals(_ call, r *request) (int, any) {
	items := []object{}
	for _, a := range r.approvals {
		item := object{"user": s.userJSON(a.user)}
		if !s.opts.NoApprovalTimes {
			item["approved_at"] = timestamp(a.time)
		}
		items = append(items, item)
	}
	return http.StatusOK, object{"approved": len(items) > 0, "approved_by": items}
}

// Group is a group of users.
type Group struct {
	// Members are its direct members. Blocked users, and those who are Awaiting an admin's consent, are listed with them.
	Members, Blocked, Awaiting []string
	// HiddenBy is the status, 403 or 404, of every answer about a group that the token may not see.
	HiddenBy int
}

// SetGroup creates or replaces the group with a path such as "acme/infra/team-a".
func (s *Server) SetGroup(path string, group Group) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.groups[strings.ToLower(path)] = group
}

// listMembers lists the direct members whose names contain the query.
func (s *Server) listMembers(c call) (int, any) {
	group, exists := s.groups[strings.ToLower(c.PathValue("group"))]
	switch {
	case !exists:
		return notFound("Group")
	case group.HiddenBy != 0:
		return refuse(group.HiddenBy, http.StatusText(group.HiddenBy))
	}
	var items []object
	for _, name := range slices.Concat(group.Members, group.Blocked, group.Awaiting) {
		item := s.userJSON(name)
		if slices.Contains(group.Blocked, name) {
			item["state"] = "blocked"
		}
		if slices.Contains(group.Awaiting, name) {
			item["membership_state"] = "awaiting"
		}
		if strings.Contains(strings.ToLower(name), strings.ToLower(c.URL.Query().Get("query"))) {
			items = append(items, item)
		}
	}
	return http.StatusOK, s.page(c, items)
}
