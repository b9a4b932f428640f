// Package cloudflaretest is a strict stand-in for Cloudflare's DNS API, written from its documentation and from
// replies that its users have recorded. It serves the zone look-up, the listing, the usage and the batch, and nothing else.
package cloudflaretest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/idna"
)

// Token is the only API token that a Server takes.
const Token = "cloudflare-test-token"

// Record is one value, as the API lists it.
type Record struct {
	ID       string         `json:"id"`
	Name     string         `json:"name"`
	Type     string         `json:"type"`
	Content  string         `json:"content"`
	Priority *int           `json:"priority,omitempty"`
	Data     map[string]any `json:"data,omitempty"`
	TTL      int            `json:"ttl"`
	Proxied  bool           `json:"proxied"`
	Comment  string         `json:"comment"`
	Tags     []string       `json:"tags"`
	Meta     Meta           `json:"meta"`
}

// Meta is what Cloudflare notes about a record.
type Meta struct {
	ReadOnly bool `json:"read_only,omitempty"`
}

// Server is a running stand-in. Set its fields only while no request is under way.
type Server struct {
	URL string
	// MaxPerPage, if not 0, bounds a page of records.
	MaxPerPage int
	// Intercept, if set, answers in the server's place. It may call serve, and the Server's methods.
	Intercept func(w http.ResponseWriter, r *http.Request, serve http.Handler)

	mu         sync.Mutex
	zones      []*zone
	lastID     int
	operations []string
}

type zone struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Status  string   `json:"status"`
	Plan    zonePlan `json:"plan"`
	records []Record
	// quota is the most records that the zone may hold, or nil if only its account has a bound.
	quota *int
	// revoked is true if the token has no rights on the zone.
	revoked bool
}

type zonePlan struct {
	LegacyID Plan `json:"legacy_id"`
}

// Plan is what a zone's owner pays for.
type Plan string

// A zone starts on Free.
const (
	Free       Plan = "free"
	Pro        Plan = "pro"
	Enterprise Plan = "enterprise"
)

// refusal is an error answer.
type refusal struct {
	status  int
	Code    int       `json:"code"`
	Message string    `json:"message"`
	Chain   []refusal `json:"error_chain,omitempty"`
}

func badRequest(code int, format string, args ...any) *refusal {
	return &refusal{status: http.StatusBadRequest, Code: code, Message: fmt.Sprintf(format, args...)}
}

// NewServer starts a server with the given zones, active and empty. It stops when the test ends.
func NewServer(t testing.TB, zones ...string) *Server {
	s, stop := Launch(zones...)
	t.Cleanup(stop)
	return s
}

// Launch is NewServer outside a test. The caller calls stop.
func Launch(zones ...string) (s *Server, stop func()) {
	s = &Server{}
	for _, name := range zones {
		s.AddZone(name, "active")
	}
	mux := http.NewServeMux()
	mux.Handle("GET /client/v4/zones", s.route(s.listZones))
	mux.Handle("GET /client/v4/zones/{zone}/dns_records", s.route(s.listRecords))
	mux.Handle("GET /client/v4/zones/{zone}/dns_records/usage", s.route(usage))
	mux.Handle("POST /client/v4/zones/{zone}/dns_records/batch", s.route(s.batch))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.Intercept != nil {
			s.Intercept(w, r, mux)
		} else {
			mux.ServeHTTP(w, r)
		}
	}))
	s.URL = server.URL
	return s, server.Close
}

// AddZone adds an empty zone, also beside one of the same name, as another account may have.
func (s *Server) AddZone(name, status string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.zones = append(s.zones, &zone{ID: s.newID(), Name: name, Status: status, Plan: zonePlan{LegacyID: Free}})
}

// RemoveZone removes the first zone of that name. Its id is never used again.
func (s *Server) RemoveZone(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	removed := s.named(name)
	s.zones = slices.DeleteFunc(s.zones, func(z *zone) bool { return z == removed })
}

// RevokeZone takes the first zone of that name from the token. The look-up then leaves it out, and its id gives 403.
func (s *Server) RevokeZone(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.named(name).revoked = true
}

// SetQuota bounds the records of the first zone of that name. Until then the zone has no bound, and reports a null quota.
func (s *Server) SetQuota(zone string, records int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.named(zone).quota = &records
}

// SetPlan moves the first zone of that name to another plan. Its quota stays.
func (s *Server) SetPlan(zone string, plan Plan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.named(zone).Plan.LegacyID = plan
}

// Put adds records unchecked to the first zone of that name, and gives them ids.
func (s *Server) Put(zone string, records ...Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	z := s.named(zone)
	for _, r := range records {
		r.ID = s.newID()
		z.records = append(z.records, r)
	}
}

// Delete removes the records of a name, as someone else would.
func (s *Server) Delete(zone, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	z := s.named(zone)
	z.records = slices.DeleteFunc(z.records, func(r Record) bool { return r.Name == name })
}

// Records lists a zone, oldest first.
func (s *Server) Records(zone string) []Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.named(zone).records)
}

// Operations returns what batches did since it was last called, each like "patch A 192.0.2.1".
func (s *Server) Operations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	done := s.operations
	s.operations = nil
	return done
}

func (s *Server) named(name string) *zone {
	return s.zones[slices.IndexFunc(s.zones, func(z *zone) bool { return z.Name == name })]
}

func (s *Server) newID() string {
	s.lastID++
	return fmt.Sprintf("%032x", s.lastID)
}

type answer map[string]any

func (s *Server) route(handle func(*http.Request, *zone) (answer, *refusal)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		var body answer
		var refused *refusal
		at := slices.IndexFunc(s.zones, func(z *zone) bool { return z.ID == r.PathValue("zone") })
		switch token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); {
		case !ok || strings.Contains(token, " "):
			refused = badRequest(6003, "Invalid request headers")
		case token != Token:
			refused = &refusal{status: http.StatusForbidden, Code: 9109, Message: "Invalid access token"}
		case r.PathValue("zone") == "":
			body, refused = handle(r, nil)
		case at < 0:
			refused = &refusal{status: http.StatusNotFound, Code: 7003, Message: "Could not route to the zone"}
		case s.zones[at].revoked:
			refused = &refusal{status: http.StatusForbidden, Code: 10000, Message: "Authentication error"}
		default:
			body, refused = handle(r, s.zones[at])
		}
		w.Header().Set("Content-Type", "application/json")
		if refused != nil {
			w.WriteHeader(refused.status)
			body = answer{"success": false, "errors": []*refusal{refused}, "messages": []string{}, "result": nil}
		} else {
			body["success"], body["errors"], body["messages"] = true, []refusal{}, []string{}
		}
		_ = json.NewEncoder(w).Encode(body) // the client may have gone
	})
}

func (s *Server) listZones(r *http.Request, _ *zone) (answer, *refusal) {
	if size, _ := strconv.Atoi(r.FormValue("per_page")); size > 50 {
		return nil, invalid("per_page must be at most 50")
	}
	name := r.FormValue("name")
	return page(r, slices.DeleteFunc(slices.Clone(s.zones), func(z *zone) bool { return z.revoked || name != "" && z.Name != name }), 20, 50)
}

// listRecords matches a whole name in any case. A "*" stands only for itself, and an international name is found only by its punycode.
func (s *Server) listRecords(r *http.Request, z *zone) (answer, *refusal) {
	name := r.FormValue("name")
	records := slices.DeleteFunc(slices.Clone(z.records), func(r Record) bool {
		ascii, _ := idna.Punycode.ToASCII(r.Name) // a name that has no punycode matches nothing
		return name != "" && !strings.EqualFold(ascii, name)
	})
	return page(r, records, 100, cmp.Or(s.MaxPerPage, 5_000_000))
}

func usage(_ *http.Request, z *zone) (answer, *refusal) {
	return answer{"result": answer{"record_quota": z.quota, "record_usage": len(z.records)}}, nil
}

func page[Item any](r *http.Request, all []Item, usual, most int) (answer, *refusal) {
	number, numberErr := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
	size, sizeErr := strconv.Atoi(cmp.Or(r.FormValue("per_page"), strconv.Itoa(usual)))
	if numberErr != nil || sizeErr != nil || number < 1 || size < 1 {
		return nil, invalid("page and per_page must be positive numbers")
	}
	size = min(size, most)
	items := append([]Item{}, all[min((number-1)*size, len(all)):min(number*size, len(all))]...)
	return answer{"result": items, "result_info": answer{
		"page": number, "per_page": size, "count": len(items), "total_count": len(all), "total_pages": (len(all) + size - 1) / size,
	}}, nil
}

func invalid(format string, args ...any) *refusal {
	return validationError(9000, format, args...)
}

// validationError has its cause only in the chain, as the real answers do.
func validationError(code int, format string, args ...any) *refusal {
	refused := badRequest(1004, "DNS Validation Error")
	refused.Chain = []refusal{*badRequest(code, format, args...)}
	return refused
}
