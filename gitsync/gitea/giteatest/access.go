package giteatest

import (
	"crypto/rand"
	"net/http"
)

// TokenWith returns a new token of the bot, with exactly these scopes.
func (s *Server) TokenWith(scopes ...string) string {
	s.t.Helper()
	var token struct{ SHA1 string }
	s.call(bot, http.MethodPost, "/users/"+bot+"/tokens", object{"name": rand.Text(), "scopes": scopes}, &token)
	return token.SHA1
}

// DemoteBot leaves the bot only the right to read the repository.
func (s *Server) DemoteBot() {
	s.t.Helper()
	s.call(owner, http.MethodPut, s.path("/collaborators/%s", bot), object{"permission": "read"}, nil)
}

// Archive makes the repository read-only for everyone.
func (s *Server) Archive() {
	s.t.Helper()
	s.call(owner, http.MethodPatch, s.path(""), object{"archived": true}, nil)
}

// AddEmptyRepository gives the bot a repository with no commit, and returns its full name.
func (s *Server) AddEmptyRepository() string {
	s.t.Helper()
	s.call(bot, http.MethodPost, "/user/repos", object{"name": "empty", "private": true}, nil)
	return bot + "/empty"
}
