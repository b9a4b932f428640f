package githubtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zonegate/zonegate/gitsync"
)

// status is the latest of one context on one commit.
type status struct {
	Context, State, Description string
	posts                       int
}

// Status returns the latest status of a context on a pull request's head. It is zero if there is none.
func (s *Server) Status(number int, context string) gitsync.Status {
	return s.CommitStatus(s.Head(number), context)
}

// CommitStatus is Status for any commit.
func (s *Server) CommitStatus(commit gitsync.Hash, context string) gitsync.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.statusIndex(commit, context)
	if i < 0 {
		return gitsync.Status{}
	}
	latest := s.statuses[commit][i]
	return gitsync.Status{Verdict: gitsync.Verdict(latest.State), Description: latest.Description}
}

func (s *Server) statusIndex(commit gitsync.Hash, context string) int {
	return slices.IndexFunc(s.statuses[commit], func(st status) bool { return strings.EqualFold(st.Context, context) })
}

func (st status) json() object {
	return object{"context": st.Context, "state": st.State, "description": st.Description}
}

func (s *Server) getCombinedStatus(c call) (int, any) {
	commit := s.commit(c)
	if commit == "" {
		return notFound()
	}
	var items []object
	for _, st := range s.statuses[commit] {
		items = append(items, st.json())
	}
	return http.StatusOK, object{"sha": commit, "total_count": len(items), "statuses": s.page(c, items)}
}

func (s *Server) createStatus(c call) (int, any) {
	commit := s.commit(c)
	if commit == "" {
		return noCommit()
	}
	var in status
	err := json.NewDecoder(c.Body).Decode(&in)
	in.Context, in.posts = cmp.Or(in.Context, "default"), 1
	i := s.statusIndex(commit, in.Context)
	switch {
	case err != nil:
		return refuse(http.StatusBadRequest, "Problems parsing JSON")
	case !slices.Contains([]string{"pending", "success", "error", "failure"}, in.State):
		return refuse(http.StatusUnprocessableEntity, "state is not included in the list")
	case utf8.RuneCountInString(in.Description) > 140:
		return refuse(http.StatusUnprocessableEntity, "description is too long (maximum is 140 characters)")
	case strings.ContainsFunc(in.Description, func(r rune) bool { return r > 0xFFFF }):
		return refuse(http.StatusUnprocessableEntity, "description doesn't accept 4-byte Unicode")
	case i < 0:
		s.statuses[commit] = append(s.statuses[commit], in)
	case s.statuses[commit][i].posts >= 1000:
		return refuse(http.StatusUnprocessableEntity, "This SHA and context has reached the maximum number of statuses")
	default:
		in.posts += s.statuses[commit][i].posts
		s.statuses[commit][i] = in
	}
	return http.StatusCreated, in.json()
}
