package giteatest

import "net/http"

// MakePublic lets anyone clone the repository and open its pages.
func (s *Server) MakePublic() {
	s.call(owner, http.MethodPatch, s.path(""), map[string]bool{"private": false}, nil)
}
