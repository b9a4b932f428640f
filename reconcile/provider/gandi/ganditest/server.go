// Package ganditest is a stand-in for the record routes of Gandi LiveDNS v5, on a loopback port. It is
// written from Gandi's documentation, other clients' reports and the replies that dns-lexicon's tests recorded.
// PATCH, snapshots and the domain list are left out.
package ganditest

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// Record is a record set as Gandi stores it: a relative, case-sensitive name and zone-file values.
type Record struct {
	Name   string   `json:"rrset_name"`
	Type   string   `json:"rrset_type"`
	TTL    int      `json:"rrset_ttl,omitempty"`
	Values []string `json:"rrset_values"`
}

// Options configures a Server.
type Options struct {
	// Token is the bearer token that every request must carry.
	Token string
	// Zones exist from the start, empty.
	Zones []string
	// RequestsPerMinute, unless 0, is how many requests any minute may contain. The rest get a bare 429.
	RequestsPerMinute int
	Quirks
}

// Quirks switches behaviour that Gandi does not document. The zero value is the likeliest.
type Quirks struct {
	// MaxPerPage caps a page, whatever is asked for. The default is 500.
	MaxPerPage int
	// TextChunk is the length at which TXT strings are split again. The default is 150.
	TextChunk int
	// LastPageLinksBack gives the last page a Link header with only rel="prev".
	LastPageLinksBack bool
	// ListApex lists the SOA and the apex NS.
	ListApex bool
	// OmitDefaultTTL leaves a TTL of 10800 out of answers.
	OmitDefaultTTL bool
	// ClampTTL moves a TTL into range instead of answering 400.
	ClampTTL bool
	// AnyValue takes values that are long or not printable ASCII instead of answering 400.
	AnyValue bool
	// RepeatedPostIs409 answers 409, not 200, to a POST of a set that is already there.
	RepeatedPostIs409 bool
	// PutAbsentIs404 answers 404 to a PUT of an absent set instead of creating it.
	PutAbsentIs404 bool
	// DeleteAbsentIs204 answers 204, not 404, to a DELETE of an absent set.
	DeleteAbsentIs204 bool
	// ClashIs409 answers 409, not 400, to a CNAME beside other data.
	ClashIs409 bool
	// BadTokenIs403 answers 403, as for an expired token, not 401.
	BadTokenIs403 bool
	// EmptyNameIs404 answers 404, not an empty list, to a GET of a name that has no sets.
	EmptyNameIs404 bool
	// NameCount says how the sets of one name are counted.
	NameCount NameCount
}

// NameCount is a way to count the sets in the answer for one name.
type NameCount int

const (
	// CountFiltered gives the zone's count as Total-Count, and the name's as Filtered-Count.
	CountFiltered NameCount = iota
	// CountName gives only the name's count, as Total-Count.
	CountName
	// CountZone gives only the zone's count, as Total-Count.
	CountZone
	// CountNothing gives no count.
	CountNothing
)

// Request is a request that the server received. Path is as sent, without the query.
type Request struct{ Method, Path string }

// Fault changes how some requests are answered. With no Status, Drop or Hang they are served as usual.
type Fault struct {
	// Method picks the requests; "" picks all.
	Method string
	// Skip lets that many pass first. Times is how many are then hit; 0 means all.
	Skip, Times int
	// Before runs first, and may call the Server's methods.
	Before func()
	// Applied carries the request out although the answer says otherwise.
	Applied bool
	// Status, Header and Body replace the answer. It has no Content-Type unless Header gives one.
	Status int
	Header http.Header
	Body   string
	// Drop closes the connection without an answer. Hang gives none until the client leaves.
	Drop, Hang bool
}

// Server is a running stand-in. Its methods are safe for concurrent use.
type Server struct {
	// URL is the scheme and host.
	URL string

	http   *httptest.Server
	routes http.Handler
	closed chan struct{}
	once   sync.Once

	mu       sync.Mutex
	options  Options
	zones    map[string]zone
	faults   []*Fault
	requests []Request
	recent   []time.Time
}

// NewServer starts a server. The caller closes it.
func NewServer(options Options) *Server {
	options.MaxPerPage = cmp.Or(options.MaxPerPage, 500)
	options.TextChunk = cmp.Or(options.TextChunk, 150)
	s := &Server{options: options, zones: map[string]zone{}, closed: make(chan struct{})}
	for _, name := range options.Zones {
		s.zones[name] = zone{}
	}
	s.routes = s.newRoutes()
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.http.URL
	return s
}

// Close stops the server.
func (s *Server) Close() {
	s.once.Do(func() { close(s.closed) })
	s.http.Close()
}

// SetToken replaces the token that the server takes.
func (s *Server) SetToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.options.Token = token
}

// Put stores the sets exactly as given, unchecked, and creates the zone if it is missing.
func (s *Server) Put(zoneName string, records ...Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.zones[zoneName] == nil {
		s.zones[zoneName] = zone{}
	}
	for _, record := range records {
		record.Values = slices.Clone(record.Values)
		s.zones[zoneName].put(record)
	}
}

// RemoveZone removes a zone. Gandi answers in the same way for a zone that the token may not see.
func (s *Server) RemoveZone(zoneName string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.zones, zoneName)
}

// Delete removes one set.
func (s *Server) Delete(zoneName, name, typ string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.zones[zoneName].remove(name, typ)
}

// Records lists a zone's sets as stored, sorted by name and type.
func (s *Server) Records(zoneName string) []Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	records := s.zones[zoneName].sorted()
	for i := range records {
		records[i].Values = slices.Clone(records[i].Values)
	}
	return records
}

// Requests lists every request so far, refused ones included.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Writes lists the requests so far that were not a GET.
func (s *Server) Writes() []Request {
	return slices.DeleteFunc(s.Requests(), func(r Request) bool { return r.Method == http.MethodGet })
}

// Inject adds a fault. A request meets the oldest fault that picks it and is not used up.
func (s *Server) Inject(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, &fault)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	// Until the body is read, net/http does not notice a client that leaves.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 16<<20))
	if err != nil {
		fail(w, http.StatusBadRequest, "The body could not be read.")
		return
	}
	r.Body = io.NopCloser(strings.NewReader(string(body)))

	fault := s.receive(r)
	if fault.Before != nil {
		fault.Before()
	}
	if fault.Status == 0 && !fault.Drop && !fault.Hang {
		s.answer(w, r)
		return
	}
	if fault.Applied {
		s.answer(httptest.NewRecorder(), r)
	}
	if fault.Hang {
		select {
		case <-r.Context().Done():
		case <-s.closed:
		}
	}
	if fault.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	w.Header()["Content-Type"] = nil // stops net/http from guessing one
	maps.Copy(w.Header(), fault.Header)
	w.WriteHeader(fault.Status)
	_, _ = io.WriteString(w, fault.Body)
}

// receive logs the request and returns the fault that it meets, if any.
func (s *Server) receive(r *http.Request) Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, Request{r.Method, r.URL.EscapedPath()})
	for i, fault := range s.faults {
		if fault.Method != "" && fault.Method != r.Method {
			continue
		}
		if fault.Skip > 0 {
			fault.Skip--
			continue
		}
		if fault.Times == 1 {
			s.faults = slices.Delete(s.faults, i, i+1)
		}
		fault.Times = max(fault.Times-1, 0)
		return *fault
	}
	if limit := s.options.RequestsPerMinute; limit > 0 {
		s.recent = slices.DeleteFunc(s.recent, func(at time.Time) bool { return time.Since(at) >= time.Minute })
		if len(s.recent) >= limit {
			return Fault{Status: http.StatusTooManyRequests}
		}
		s.recent = append(s.recent, time.Now())
	}
	return Fault{}
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	authorized := r.Header.Get("Authorization") == "Bearer "+s.options.Token
	switch {
	case !authorized && s.options.BadTokenIs403:
		fail(w, http.StatusForbidden, "Access was denied to this resource.")
	case !authorized:
		fail(w, http.StatusUnauthorized, "The server could not verify that you are authorized.")
	case strings.Contains(r.URL.EscapedPath(), "//"): // ServeMux would redirect
		notFound(w)
	default:
		s.routes.ServeHTTP(w, r)
	}
}
