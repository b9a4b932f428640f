// Package vultrtest is a stand-in for the record routes of Vultr's API v2, on a loopback port. It is
// written from Vultr's documentation, other clients' reports and the replies that dns-lexicon's tests recorded.
package vultrtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
)

// Record is one value as Vultr stores it. The apex is named "".
type Record struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Name     string `json:"name"`
	Data     string `json:"data"`
	Priority int    `json:"priority"`
	TTL      int    `json:"ttl"`
}

// Options configures a Server.
type Options struct {
	// Token is the bearer token that every request must carry.
	Token string
	// MaxPerPage caps a page, whatever is asked for. The default is 500.
	MaxPerPage int
	// Requests, unless 0, is how many requests any Window may contain. The rest get a 429.
	Requests int
	Window   time.Duration
	// Duplicates stores a value that is already there instead of answering 400.
	Duplicates bool
	// OneTTL answers 400 to a call that would leave the records of one name and type with different TTLs.
	OneTTL bool
}

// Server is a running stand-in. Its methods are safe for concurrent use.
type Server struct {
	*standin.Front

	routes  http.Handler
	options Options

	mu     sync.Mutex
	zones  map[string][]Record
	lastID int
	recent []time.Time
}

// NewServer starts a server with no zones. The caller closes it.
func NewServer(options Options) *Server {
	options.MaxPerPage = cmp.Or(options.MaxPerPage, 500)
	s := &Server{options: options, zones: map[string][]Record{}}
	s.routes = s.newRoutes()
	s.Front = standin.Start(http.HandlerFunc(s.answer))
	return s
}

// Put adds the records unchecked, with new ids. It creates a missing zone, with two NS records.
func (s *Server) Put(zone string, records ...Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.zones[zone] == nil {
		s.add(zone, Record{Type: "NS", Data: "ns1.vultr.com", Priority: -1, TTL: 300})
		s.add(zone, Record{Type: "NS", Data: "ns2.vultr.com", Priority: -1, TTL: 300})
	}
	for _, record := range records {
		s.add(zone, record)
	}
}

func (s *Server) add(zone string, record Record) Record {
	s.lastID++
	record.ID = fmt.Sprintf("00000000-0000-4000-8000-%012x", s.lastID)
	s.zones[zone] = append(s.zones[zone], record)
	return record
}

// Delete removes one record.
func (s *Server) Delete(zone, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.zones[zone] = slices.DeleteFunc(s.zones[zone], func(record Record) bool { return record.ID == id })
}

// Records lists a zone's records, oldest first, without the apex NS.
func (s *Server) Records(zone string) []Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.zones[zone]), func(record Record) bool { return record.Name == "" && record.Type == "NS" })
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent = slices.DeleteFunc(s.recent, func(at time.Time) bool { return time.Since(at) >= s.options.Window })
	switch {
	case r.Header.Get("Authorization") != "Bearer "+s.options.Token:
		fail(w, http.StatusUnauthorized, "Invalid API token.")
	case s.options.Requests > 0 && len(s.recent) >= s.options.Requests:
		fail(w, http.StatusTooManyRequests, "Rate limit reached.")
	default:
		s.recent = append(s.recent, time.Now())
		s.routes.ServeHTTP(w, r)
	}
}
