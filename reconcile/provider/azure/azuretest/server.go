// Package azuretest is a stand-in for Azure DNS, Azure Private DNS and the token service of Microsoft Entra ID. It is
// written from Azure's documentation, its SDKs and recorded replies. Where those are silent, it is strict.
package azuretest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
)

// The stand-in knows one resource group and one application.
const (
	Subscription  = "11111111-2222-3333-4444-555555555555"
	ResourceGroup = "DNS_(prod)"
	Tenant        = "aaaaaaaa-0000-0000-0000-000000000001"
	Client        = "cccccccc-0000-0000-0000-000000000002"
	// Secret is the application's client secret, until SetProof replaces it.
	Secret = "s3cret~Q+x/y=&z"
)

// Options configures a Server. The zero value is an ordinary Azure DNS.
type Options struct {
	// Private makes it Azure Private DNS.
	Private bool
	// MaxPage is the most sets in a page, whatever is asked for. The default is 1,000.
	MaxPage int
	// MaxSets and MaxValues replace each zone's default quotas.
	MaxSets, MaxValues int
	// Throttle enforces each zone's limits on requests a minute.
	Throttle bool
	// TokenSeconds is how long an access token lasts. The default is 3,599.
	TokenSeconds int
}

// Set is a record set. Properties is its JSON, in the spelling of the service.
type Set struct {
	// Name is relative to the zone, and "@" at the apex.
	Name, Type string
	Properties string
}

type storedSet struct {
	name, typ, etag string
	properties      map[string]json.RawMessage
}

// setKey sorts by name, and ignores case as Azure does.
func setKey(name, typ string) string { return strings.ToLower(name) + " " + strings.ToUpper(typ) }

type zone struct {
	name string
	sets map[string]storedSet
	// recent holds the times of each operation's requests in the last minute.
	recent map[string][]time.Time
}

// Server is the stand-in. Its URL is that of both the API and the token service. It is safe for concurrent use.
type Server struct {
	*standin.Front
	options Options
	dialect dialect

	mu    sync.Mutex
	zones map[string]*zone
	// proofs holds what is accepted in each of the form fields client_secret and client_assertion.
	proofs map[string]string
	// tokens holds when each access token expires.
	tokens map[string]time.Time
}

// NewServer starts a stand-in that has the given zones. The caller closes it.
func NewServer(options Options, zones ...string) *Server {
	s := &Server{dialect: public, zones: map[string]*zone{}, proofs: map[string]string{"client_secret": Secret}, tokens: map[string]time.Time{}}
	if options.Private {
		s.dialect = private
	}
	options.MaxPage = cmp.Or(options.MaxPage, maxTop)
	options.MaxSets = cmp.Or(options.MaxSets, s.dialect.maxSets)
	options.TokenSeconds = cmp.Or(options.TokenSeconds, 3599)
	s.options = options
	for _, name := range zones {
		s.zones[name] = &zone{name: name, sets: map[string]storedSet{}, recent: map[string][]time.Time{}}
		s.Put(name, s.dialect.apex...)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{tenant}/oauth2/v2.0/token", s.issueToken)
	const zonePath = "/subscriptions/{subscription}/resourceGroups/{group}/providers/Microsoft.Network/{collection}/{zone}"
	mux.HandleFunc("GET "+zonePath, s.inZone(s.getZone))
	mux.HandleFunc("GET "+zonePath+"/"+s.dialect.listing, s.inZone(s.listSets))
	mux.HandleFunc("GET "+zonePath+"/{type}/{name}", s.inZone(s.getSet))
	mux.HandleFunc("PUT "+zonePath+"/{type}/{name}", s.inZone(s.putSet))
	mux.HandleFunc("DELETE "+zonePath+"/{type}/{name}", s.inZone(s.deleteSet))
	s.Front = standin.Start(mux)
	return s
}

// Put stores sets unchecked, as another writer or Azure itself would. It panics if their properties are not JSON.
func (s *Server) Put(zone string, sets ...Set) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, set := range sets {
		stored := storedSet{name: set.Name, typ: set.Type, etag: rand.Text()}
		if err := json.Unmarshal([]byte(set.Properties), &stored.properties); err != nil {
			panic(err)
		}
		s.zones[zone].sets[setKey(set.Name, set.Type)] = stored
	}
}

// Properties returns a set's stored JSON with its top-level keys sorted, or "" if there is no such set.
func (s *Server) Properties(zone, name, typ string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	set, ok := s.zones[zone].sets[setKey(name, typ)]
	if !ok {
		return ""
	}
	text, _ := json.Marshal(set.properties) // it was decoded from JSON
	return string(text)
}
