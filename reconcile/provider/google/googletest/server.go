// Package googletest is a stand-in for Cloud DNS v1 and for Google's token service, on a loopback port.
// Its listings and changes have the shape of the real replies that dns-lexicon recorded in 2018. Its errors and
// quotas are from Google's documentation and from other clients' reports.
package googletest

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
)

// Set is a record set as Cloud DNS stores it: a full name with the last dot, and zone-file values.
type Set struct {
	Name          string          `json:"name"`
	Type          string          `json:"type"`
	TTL           int             `json:"ttl"`
	Values        []string        `json:"rrdatas,omitempty"`
	RoutingPolicy json.RawMessage `json:"routingPolicy,omitempty"`
}

func (s Set) key() string { return s.Name + " " + s.Type }

// Options configures a Server.
type Options struct {
	// Project is the only project that its keys may use.
	Project string
	// MaxPerPage caps a page. The default is 1000.
	MaxPerPage int
	// PendingLooks is how often a change must be looked at before it is done.
	PendingLooks int
}

type zone struct {
	dnsName, visibility string
	sets                map[string]Set
	changes             []change
}

// listedSet is a Set in a reply.
type listedSet struct {
	Kind string `json:"kind"`
	Set
}

func listed(sets []Set) []listedSet {
	items := make([]listedSet, len(sets))
	for i, set := range sets {
		items[i] = listedSet{Kind: "dns#resourceRecordSet", Set: set}
	}
	return items
}

// change is a change that was made.
type change struct {
	Kind      string      `json:"kind"`
	Additions []listedSet `json:"additions,omitempty"`
	Deletions []listedSet `json:"deletions,omitempty"`
	StartTime string      `json:"startTime"`
	ID        string      `json:"id"`
	Status    string      `json:"status"`
	// looks is how often it must still be looked at before it is done.
	looks int
}

func reply[Body any](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	_ = encoder.Encode(body) // the client may have gone
}

func (z *zone) sorted() []Set {
	sets := make([]Set, 0, len(z.sets))
	for _, key := range slices.Sorted(maps.Keys(z.sets)) {
		sets = append(sets, z.sets[key])
	}
	return sets
}

// Server is a running stand-in. Its methods are safe for concurrent use.
type Server struct {
	*standin.Front

	routes  http.Handler
	options Options

	mu     sync.Mutex
	zones  map[string]*zone
	tokens map[string]bool
}

// NewServer starts a server with no zones. The caller closes it.
func NewServer(options Options) *Server {
	options.MaxPerPage = cmp.Or(options.MaxPerPage, 1000)
	s := &Server{options: options, zones: map[string]*zone{}, tokens: map[string]bool{}}
	s.routes = s.newRoutes()
	s.Front = standin.Start(http.HandlerFunc(s.answer))
	return s
}

// AddZone creates a managed zone with its SOA and NS. The DNS name has no last dot.
func (s *Server) AddZone(name, dnsName string, private bool) {
	z := &zone{dnsName: dnsName + ".", visibility: "public", sets: map[string]Set{}}
	if private {
		z.visibility = "private"
	}
	for typ, value := range map[string]string{
		"NS":  "ns-cloud-a1.googledomains.com.",
		"SOA": "ns-cloud-a1.googledomains.com. cloud-dns-hostmaster.google.com. 1 21600 3600 259200 300",
	} {
		set := Set{Name: z.dnsName, Type: typ, TTL: 21600, Values: []string{value}}
		z.sets[set.key()] = set
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.zones[name] = z
}

// Put stores the sets unchecked in a managed zone that exists.
func (s *Server) Put(name string, sets ...Set) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, set := range sets {
		s.zones[name].sets[set.key()] = set
	}
}

// Delete removes the set of that name and type from a managed zone that exists.
func (s *Server) Delete(name string, set Set) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.zones[name].sets, set.key())
}

// Sets lists a managed zone that exists, sorted, without its SOA and apex NS.
func (s *Server) Sets(name string) []Set {
	s.mu.Lock()
	defer s.mu.Unlock()
	z := s.zones[name]
	return slices.DeleteFunc(z.sorted(), func(set Set) bool { return set.Name == z.dnsName && (set.Type == "SOA" || set.Type == "NS") })
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch {
	case r.Method == http.MethodPost && r.URL.Path == "/token":
		s.grant(w, r)
	case !isBearer || !s.tokens[token]:
		Fail(w, http.StatusUnauthorized, "authError", "Request had invalid authentication credentials.")
	case !strings.HasPrefix(r.URL.Path, "/dns/v1/projects/"+s.options.Project+"/"):
		Fail(w, http.StatusForbidden, "forbidden", "Forbidden")
	default:
		s.routes.ServeHTTP(w, r)
	}
}

// Fail answers with an error in the shape of Cloud DNS.
func Fail(w http.ResponseWriter, status int, reason, message string) {
	reply(w, status, map[string]any{"error": map[string]any{
		"code": status, "message": message,
		"errors": []map[string]string{{"domain": "global", "reason": reason, "message": message}},
	}})
}
