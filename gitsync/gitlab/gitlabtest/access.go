package gitlabtest

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Role is an account's access level in the project.
type Role int

// The roles. NoMember stands for an outsider of a public project.
const (
	NoMember   Role = -1
	Guest      Role = 10
	Reporter   Role = 20
	Developer  Role = 30
	Maintainer Role = 40
)

// Access says what the token may do. The zero value allows all that Zonegate needs.
type Access struct {
	// Scopes defaults to api alone.
	Scopes []string
	// OAuth makes the token one that cannot ask for its scopes.
	OAuth bool
	// Role is Bot's, and defaults to Developer.
	Role Role
	// Unprotected lifts the branch's protection. Otherwise only a Maintainer may push to it, and a Developer may merge into it
	// unless Options.BotCannotMerge is set.
	Unprotected bool
	// Archived makes the project read-only.
	Archived bool
}

// SetAccess replaces what the token may do.
func (s *Server) SetAccess(access Access) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.access = access
}

func (a Access) role() Role { return cmp.Or(a.Role, Developer) }

func (a Access) scopes() []string {
	if a.Scopes == nil {
		return []string{"api"}
	}
	return a.Scopes
}

// forbids reports whether the token's scopes or its account's role rule a request out. Every token may ask about itself.
func (a Access) forbids(c call) bool {
	has := func(part string) bool { return strings.Contains(c.URL.Path, part) }
	mayWrite := slices.Contains(a.scopes(), "api")
	switch {
	case has("/personal_access_tokens/self"):
		return false
	case c.Method != http.MethodGet:
		return !mayWrite || a.Archived || has("/statuses/") && a.role() < Developer
	case a.role() == Guest && (has("/merge_requests") || has("/repository/")):
		return true
	}
	return !mayWrite && !slices.Contains(a.scopes(), "read_api")
}

func (s *Server) getToken(call) (int, any) {
	if s.access.OAuth {
		return refuse(http.StatusBadRequest, "400 Bad request - This endpoint requires token type to be a personal access token")
	}
	return http.StatusOK, object{"active": true, "revoked": false, "scopes": s.access.scopes()}
}

// getMembership knows only Bot's.
func (s *Server) getMembership(c call) (int, any) {
	membership := s.userJSON(Bot)
	if c.PathValue("id") != strconv.Itoa(s.userIDs[Bot]) || s.access.role() == NoMember {
		return refuse(http.StatusNotFound, "404 Not found")
	}
	membership["access_level"] = s.access.role()
	return http.StatusOK, membership
}

func (s *Server) getBranch(c call) (int, any) {
	name := c.PathValue("branch")
	if _, err := s.repo.Resolve(name); err != nil {
		return notFound("Branch")
	}
	protected := name == s.opts.Branch && !s.access.Unprotected
	mayPush := s.access.role() >= Developer
	if protected {
		mayPush = s.access.role() >= Maintainer && !s.opts.BotCannotMerge
	}
	return http.StatusOK, object{"name": name, "protected": protected, "can_push": mayPush, "developers_can_merge": protected && !s.opts.BotCannotMerge}
}
