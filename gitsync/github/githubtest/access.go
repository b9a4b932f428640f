package githubtest

import (
	"maps"
	"net/http"
	"strings"
)

// Access says what the credential may do in the repository, which is private. The zero value allows all that Zonegate needs.
type Access struct {
	// Scopes, unless nil, makes the token a classic one, whose answers list its scopes.
	Scopes []string
	// Permissions lowers those of a fine-grained token or an App. Its keys are "contents", "pull_requests" and "statuses",
	// and its values "read" and "none".
	Permissions map[string]string
	// Reader leaves the token's user only the right to read.
	Reader bool
	// Public makes the repository public, and Archived makes it read-only.
	Public, Archived bool
}

// SetAccess replaces what the credential may do.
func (s *Server) SetAccess(access Access) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.access = access
}

func (s *Server) permissions() map[string]string {
	permissions := map[string]string{"metadata": "read", "contents": "read", "pull_requests": "write", "statuses": "write"}
	maps.Copy(permissions, s.access.Permissions)
	maps.DeleteFunc(permissions, func(_, level string) bool { return level == "none" })
	return permissions
}

// forbids reports whether the request is for a part of the repository that the credential may not read, or may not write.
func (s *Server) forbids(r *http.Request) bool {
	path, inRepository := strings.CutPrefix(r.URL.Path, "/api/v3/repos/"+s.opts.Repository+"/")
	part, _, _ := strings.Cut(path, "/")
	var needed string
	switch {
	case !inRepository || part == "installation":
		return false
	case part == "pulls" || part == "issues" || strings.HasSuffix(path, "/pulls"):
		needed = "pull_requests"
	case part == "statuses" || part == "commits":
		needed = "statuses"
	default:
		needed = "contents"
	}
	level := s.permissions()[needed]
	if r.Method == http.MethodGet {
		return level == ""
	}
	return level != "write" || s.access.Archived || s.access.Reader && needed == "statuses"
}

// getRepo gives the permissions of the token's user, whatever the token may do. Those of a bot are all false.
func (s *Server) getRepo(c call) (int, any) {
	if s.access.Scopes != nil {
		c.header.Set("X-OAuth-Scopes", strings.Join(s.access.Scopes, ", "))
	}
	isUser := !strings.HasSuffix(c.login, "[bot]")
	repository := s.repoJSON()
	repository["private"], repository["archived"] = !s.access.Public, s.access.Archived
	repository["permissions"] = object{"admin": false, "push": isUser && !s.access.Reader, "pull": isUser}
	return http.StatusOK, repository
}
