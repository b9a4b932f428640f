package giteatest

import "net/http"

// MakePublic lets anyone open the repository's web pages, which take no token.
func (s *Server) MakePublic() {
	s.t.Helper()
	s.call(owner, http.MethodPatch, s.path(""), object{"private": false}, nil)
}
