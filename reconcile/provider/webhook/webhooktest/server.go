// Package webhooktest is a stand-in for a server of external-dns's webhook protocol.
//
// It is strict about what it is sent, and as untidy as real servers in what it answers. It drops names outside its zones
// and reports success, adds a creation's targets to a set that exists, deletes after it updates, gives an empty 500 for
// every refusal and a 200 for every unknown path. It lists in no order, and labels each endpoint with an id that it
// wants back.
package webhooktest

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
)

// MediaType is what every request must accept, and every body must be declared as.
const MediaType = "application/external.dns.webhook+json;version=1"

// Endpoint is the protocol's record set.
type Endpoint struct {
	Name          string            `json:"dnsName,omitempty"`
	Type          string            `json:"recordType,omitempty"`
	Targets       []string          `json:"targets,omitempty"`
	TTL           int64             `json:"recordTTL,omitempty"`
	SetIdentifier string            `json:"setIdentifier,omitempty"`
	Labels        map[string]string `json:"labels,omitempty"`
	Properties    []Property        `json:"providerSpecific,omitempty"`
}

// Property is a provider-specific value.
type Property struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Filter is the answer to GET /.
type Filter struct {
	Include      []string `json:"include,omitempty"`
	Exclude      []string `json:"exclude,omitempty"`
	RegexInclude string   `json:"regexInclude,omitempty"`
	RegexExclude string   `json:"regexExclude,omitempty"`
}

// Options says what kind of server it is.
type Options struct {
	// Zones are those that it has. Filter is what it announces, which need not agree with them.
	Zones  []string
	Filter Filter
	// OnePerTarget keeps and lists an endpoint for each target.
	OnePerTarget bool
	// Adjust, if set, gives the stored form of an endpoint, which may be none or several. A write of an endpoint that
	// is not in its stored form is refused.
	Adjust func(Endpoint) []Endpoint
}

// Server is a running stand-in. Its methods are safe for concurrent use.
type Server struct {
	*standin.Front
	options Options

	mu        sync.Mutex
	endpoints []Endpoint
	lastID    int
	listings  int
	random    *rand.Rand
}

// NewServer starts a server with no endpoints. The caller closes it.
func NewServer(options Options) *Server {
	s := &Server{options: options, endpoints: []Endpoint{}, random: rand.New(rand.NewPCG(1, 2))}
	s.Front = standin.Start(http.HandlerFunc(s.serve))
	return s
}

// Put adds endpoints as they are.
func (s *Server) Put(endpoints ...Endpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range endpoints {
		s.add(e)
	}
}

// Remove takes away the endpoints of a name.
func (s *Server) Remove(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endpoints = slices.DeleteFunc(s.endpoints, func(e Endpoint) bool { return e.Name == name })
}

// Lines returns a sorted line for each target, such as "www.example.com 300 A 192.0.2.1".
func (s *Server) Lines() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var lines []string
	for _, e := range s.endpoints {
		for _, target := range e.Targets {
			lines = append(lines, strings.Join([]string{e.Name, strconv.FormatInt(e.TTL, 10), e.Type, target}, " "))
		}
	}
	slices.Sort(lines)
	return lines
}

// Listings returns how often it has listed its endpoints.
func (s *Server) Listings() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listings
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch route := r.Method + " " + r.URL.Path; {
	case r.Header.Get("Accept") != MediaType:
		w.WriteHeader(http.StatusNotAcceptable)
	case r.Method == http.MethodPost && r.Header.Get("Content-Type") != MediaType:
		w.WriteHeader(http.StatusUnsupportedMediaType)
	case route == "GET /records":
		s.listings++
		s.random.Shuffle(len(s.endpoints), reflect.Swapper(s.endpoints))
		reply(w, s.endpoints)
	case route == "POST /records":
		w.WriteHeader(s.change(r))
	case route == "POST /adjustendpoints":
		s.serveAdjust(w, r)
	default:
		reply(w, s.options.Filter)
	}
}

func (s *Server) serveAdjust(w http.ResponseWriter, r *http.Request) {
	var asked, adjusted []Endpoint
	if !decode(r, &asked) {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	for _, e := range asked {
		adjusted = append(adjusted, s.adjust(e)...)
	}
	reply(w, adjusted)
}

func (s *Server) adjust(e Endpoint) []Endpoint {
	if s.options.Adjust == nil {
		return []Endpoint{e}
	}
	return s.options.Adjust(e)
}

func decode(r *http.Request, into any) bool {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	return decoder.Decode(into) == nil
}

func reply(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", MediaType)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}
