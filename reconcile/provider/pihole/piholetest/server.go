// Package piholetest is a stand-in for the API of Pi-hole 6, written after the source of its FTL. It has 16 sessions,
// checks every line of a list that changes, tidies white space, and is out of reach for a moment after a restart.
package piholetest

import (
	"crypto/rand"
	"net/http"
	"slices"
	"sync"

	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
)

const maxSessions = 16

// Settings are those of Pi-hole's that bear on its API.
type Settings struct {
	// AppPassword, if set, logs in too. Its sessions can write only with AppSudo.
	AppPassword string
	AppSudo     bool
	// TwoFactor makes the web password insufficient.
	TwoFactor bool
	// FromEnvironment lists the keys that cannot be changed, such as dns.hosts.
	FromEnvironment []string
	// Downtime is how many requests go unanswered after each restart.
	Downtime int
}

// Server is one Pi-hole. Its methods are safe for concurrent use.
type Server struct {
	*standin.Front
	password string

	mu            sync.Mutex
	settings      Settings
	hosts, cnames []string
	// sessions says for each id whether an app password opened it.
	sessions               map[string]bool
	logins, restarts, down int
}

// Start serves a Pi-hole with no local records on a loopback port. With the password "" it asks for no login. The
// caller closes it.
func Start(password string) *Server {
	s := &Server{password: password, hosts: []string{}, cnames: []string{}, sessions: map[string]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/auth", s.logIn)
	mux.HandleFunc("DELETE /api/auth", s.authorized(s.logOut))
	mux.HandleFunc("GET /api/config/dns", s.authorized(s.getConfig))
	mux.HandleFunc("PATCH /api/config", s.authorized(s.patchConfig))
	s.Front = standin.Start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.down > 0 {
			s.down--
			panic(http.ErrAbortHandler)
		}
		mux.ServeHTTP(w, r)
	}))
	return s
}

func locked[T any](s *Server, read func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return read()
}

// Hosts returns the lines of dns.hosts, such as "192.168.1.10 nas.example.com".
func (s *Server) Hosts() []string { return locked(s, func() []string { return slices.Clone(s.hosts) }) }

// CNAMEs returns the lines of dns.cnameRecords, such as "files.example.com,nas.example.com".
func (s *Server) CNAMEs() []string {
	return locked(s, func() []string { return slices.Clone(s.cnames) })
}

// Sessions counts the open sessions.
func (s *Server) Sessions() int { return locked(s, func() int { return len(s.sessions) }) }

// Logins counts the sessions that were ever opened.
func (s *Server) Logins() int { return locked(s, func() int { return s.logins }) }

// Restarts counts the restarts of the resolver.
func (s *Server) Restarts() int { return locked(s, func() int { return s.restarts }) }

// AddHosts appends lines to dns.hosts as they are, like an edit of pihole.toml.
func (s *Server) AddHosts(lines ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hosts = append(s.hosts, lines...)
}

// AddCNAMEs is AddHosts for dns.cnameRecords.
func (s *Server) AddCNAMEs(lines ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cnames = append(s.cnames, lines...)
}

// Configure replaces the settings.
func (s *Server) Configure(settings Settings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings = settings
}

// ExpireSessions ends every session, as half an hour without a request does.
func (s *Server) ExpireSessions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.sessions)
}

type object = map[string]any

func refuse(w http.ResponseWriter, status int, key, message string, hint any) {
	standin.Reply(w, status, object{"error": object{"key": key, "message": message, "hint": hint}, "took": 0.003})
}

func (s *Server) logIn(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Password *string `json:"password"`
	}
	if !standin.Decode(r, &body) || body.Password == nil {
		refuse(w, http.StatusBadRequest, "bad_request", "No password found in JSON payload", nil)
		return
	}
	app := s.settings.AppPassword != "" && *body.Password == s.settings.AppPassword
	switch {
	case s.password == "":
		standin.Reply(w, http.StatusOK, object{"session": object{"valid": true, "sid": nil, "validity": -1}})
	case !app && *body.Password != s.password:
		standin.Reply(w, http.StatusUnauthorized, object{"session": object{"valid": false, "sid": nil, "validity": -1, "message": "password incorrect"}})
	case !app && s.settings.TwoFactor:
		refuse(w, http.StatusBadRequest, "bad_request", "No 2FA token found in JSON payload", nil)
	case len(s.sessions) == maxSessions:
		refuse(w, http.StatusTooManyRequests, "api_seats_exceeded", "API seats exceeded", "increase webserver.api.max_sessions")
	default:
		id := rand.Text()[:20] + "+/A="
		s.sessions[id] = app
		s.logins++
		standin.Reply(w, http.StatusOK, object{"session": object{"valid": true, "totp": false, "sid": id, "csrf": rand.Text(), "validity": 1800}})
	}
}

func sessionOf(r *http.Request) string { return r.Header.Get("X-FTL-SID") }

func (s *Server) authorized(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, open := s.sessions[sessionOf(r)]; !open && s.password != "" {
			refuse(w, http.StatusUnauthorized, "unauthorized", "Unauthorized", nil)
			return
		}
		next(w, r)
	}
}

func (s *Server) logOut(w http.ResponseWriter, r *http.Request) {
	delete(s.sessions, sessionOf(r))
	w.WriteHeader(http.StatusNoContent)
}
