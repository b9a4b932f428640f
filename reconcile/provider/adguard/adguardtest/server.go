// Package adguardtest is a stand-in for the rewrite API of AdGuard Home, written after its source. It takes
// duplicates, deletes all equal rewrites whether they are enabled or not, and answers errors in plain text.
package adguardtest

import (
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
)

// Rewrite is one entry of the list.
type Rewrite struct {
	Domain, Answer string
	Disabled       bool
}

// Settings say how the server behaves.
type Settings struct {
	// RewritesOff is the switch for all rewrites.
	RewritesOff bool
	// Old makes it a version before 0.107.68, which can disable nothing.
	Old bool
}

// Server is one AdGuard Home. Its methods are safe for concurrent use.
type Server struct {
	*standin.Front

	mu       sync.Mutex
	settings Settings
	rewrites []Rewrite
}

// Start serves an AdGuard Home with no rewrites on a loopback port. With the username "" it asks for no login. The
// caller closes it.
func Start(username, password string) *Server {
	s := &Server{}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /control/rewrite/list", s.list)
	mux.HandleFunc("GET /control/rewrite/settings", s.getSettings)
	mux.HandleFunc("POST /control/rewrite/add", withEntry(s.add))
	mux.HandleFunc("POST /control/rewrite/delete", withEntry(s.delete))
	s.Front = standin.Start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, pass, _ := r.BasicAuth(); username != "" && (user != username || pass != password) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		mux.ServeHTTP(w, r)
	}))
	return s
}

// Rewrites returns the list.
func (s *Server) Rewrites() []Rewrite {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rewrites)
}

// Add appends rewrites as they are.
func (s *Server) Add(rewrites ...Rewrite) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rewrites = append(s.rewrites, rewrites...)
}

// Configure replaces the settings.
func (s *Server) Configure(settings Settings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings = settings
}

type entry struct {
	Domain  string `json:"domain"`
	Answer  string `json:"answer"`
	Enabled *bool  `json:"enabled,omitempty"`
}

func (s *Server) list(w http.ResponseWriter, _ *http.Request) {
	entries := make([]entry, len(s.rewrites))
	for i, r := range s.rewrites {
		entries[i] = entry{Domain: r.Domain, Answer: r.Answer}
		if !s.settings.Old {
			entries[i].Enabled = new(!r.Disabled)
		}
	}
	standin.Reply(w, http.StatusOK, entries)
}

func (s *Server) getSettings(w http.ResponseWriter, r *http.Request) {
	if s.settings.Old {
		http.NotFound(w, r)
		return
	}
	standin.Reply(w, http.StatusOK, map[string]bool{"enabled": !s.settings.RewritesOff})
}

func withEntry(next func(http.ResponseWriter, entry)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var e entry
		if !standin.Decode(r, &e) {
			http.Error(w, "json.Decode: invalid request", http.StatusBadRequest)
			return
		}
		next(w, e)
	}
}

var validTarget = regexp.MustCompile(`^([^.]{1,63}\.)*[a-zA-Z0-9-]*[a-zA-Z][a-zA-Z0-9-]*$`)

func (s *Server) add(w http.ResponseWriter, e entry) {
	if _, err := netip.ParseAddr(e.Answer); err != nil && !validTarget.MatchString(e.Answer) {
		http.Error(w, fmt.Sprintf("normalizing: invalid CNAME target %q", e.Answer), http.StatusBadRequest)
		return
	}
	disabled := !s.settings.Old && e.Enabled != nil && !*e.Enabled
	s.rewrites = append(s.rewrites, Rewrite{Domain: strings.ToLower(e.Domain), Answer: e.Answer, Disabled: disabled})
}

func (s *Server) delete(_ http.ResponseWriter, e entry) {
	s.rewrites = slices.DeleteFunc(s.rewrites, func(r Rewrite) bool { return r.Domain == e.Domain && r.Answer == e.Answer })
}
