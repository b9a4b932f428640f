// Package route53test is a strict stand-in for the part of Amazon Route 53's API that Zonegate uses.
package route53test

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// The one key that the server accepts.
const (
	AccessKeyID     = "AKIDSTANDIN"
	SecretAccessKey = "stand-in/s3cret"
)

// Fault is a failure to inject into one request.
type Fault struct {
	// Made lets the request take effect before it fails.
	Made bool
	// Status, with Code and Message, is an error answer.
	Status        int
	Code, Message string
	// Mangle, if Status is 0, rewrites the true answer. With neither, the connection is dropped.
	Mangle func(body []byte) []byte
}

// Server is a running stand-in. Its methods are safe for concurrent use.
type Server struct {
	// URL is the scheme and host to give to a client.
	URL string

	routes http.Handler

	mu       sync.Mutex
	zones    []*hostedZone
	pageSize int
	inject   func(*http.Request) *Fault
	writes   int
	// changes is the account's bucket of changes, or nil for no bound.
	changes *bucket
}

// New starts a server with no zones, and stops it when the test ends.
func New(t testing.TB) *Server {
	s := &Server{pageSize: 300}
	mux := http.NewServeMux()
	mux.Handle("GET /2013-04-01/hostedzonesbyname", s.serve(s.listZones))
	mux.Handle("GET /2013-04-01/hostedzone/{id}", s.serve(s.inZone(getZone)))
	mux.Handle("GET /2013-04-01/hostedzonelimit/{id}/MAX_RRSETS_BY_ZONE", s.serve(s.inZone(getLimit)))
	for _, end := range []string{"", "/{$}"} {
		mux.Handle("GET /2013-04-01/hostedzone/{id}/rrset"+end, s.serve(s.inZone(s.listSets)))
		mux.Handle("POST /2013-04-01/hostedzone/{id}/rrset"+end, s.serve(s.inZone(s.changeSets)))
	}
	s.routes = mux
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// ServeHTTP answers a request without the network, for tests whose clock is not the real one.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.routes.ServeHTTP(w, r) }

// SetPageSize bounds the items on a page of any listing.
func (s *Server) SetPageSize(size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pageSize = size
}

// Inject has choose asked about each request; it returns nil to leave one alone. It must not call the Server.
func (s *Server) Inject(choose func(*http.Request) *Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inject = choose
}

// Writes counts the change batches that were sent, whatever became of them.
func (s *Server) Writes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writes
}

const requestID = "00000000-0000-4000-8000-000000000053"

type refusal struct {
	XMLName   xml.Name `xml:"https://route53.amazonaws.com/doc/2013-04-01/ ErrorResponse"`
	status    int
	Type      string `xml:"Error>Type"`
	Code      string `xml:"Error>Code"`
	Message   string `xml:"Error>Message"`
	RequestID string `xml:"RequestId"`
}

func refuse(status int, code, format string, args ...any) *refusal {
	return &refusal{status: status, Type: "Sender", Code: code, Message: fmt.Sprintf(format, args...), RequestID: requestID}
}

// handler returns what to answer as XML: a result or a *refusal.
type handler func(r *http.Request, body []byte) any

func (s *Server) serve(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if r.Method == http.MethodPost {
			s.writes++
		}
		var fault *Fault
		if s.inject != nil {
			fault = s.inject(r)
		}
		var answer any
		if refused := authenticate(r, body); refused != nil {
			answer = refused
		} else if fault == nil || fault.Made || fault.Mangle != nil {
			answer = handle(r, body)
		}
		if fault != nil && fault.Status != 0 {
			answer = refuse(fault.Status, fault.Code, "%s", fault.Message)
		}
		encoded, err := xml.Marshal(answer)
		encoded = append([]byte("<?xml version=\"1.0\"?>\n"), encoded...)
		switch {
		case err != nil || fault != nil && fault.Status == 0 && fault.Mangle == nil:
			panic(http.ErrAbortHandler)
		case fault != nil && fault.Status == 0:
			encoded = fault.Mangle(encoded)
		}
		w.Header().Set("Content-Type", "text/xml")
		w.Header().Set("X-Amzn-Requestid", requestID)
		if refused, ok := answer.(*refusal); ok {
			w.WriteHeader(refused.status)
		}
		_, _ = w.Write(encoded) // a client that has left needs no answer
	}
}

var authorization = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=([^/]+)/.*SignedHeaders=([^,]+),`)

// authenticate signs the request again and compares.
func authenticate(r *http.Request, body []byte) *refusal {
	match := authorization.FindStringSubmatch(r.Header.Get("Authorization"))
	when, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	switch {
	case match == nil || err != nil:
		return refuse(http.StatusForbidden, "MissingAuthenticationToken", "Request is missing Authentication Token")
	case match[1] != AccessKeyID:
		return refuse(http.StatusForbidden, "InvalidClientTokenId", "The security token included in the request is invalid.")
	}
	again := r.Clone(r.Context())
	again.Header = http.Header{}
	for name := range strings.SplitSeq(match[2], ";") {
		if name != "host" && name != "content-length" {
			again.Header[http.CanonicalHeaderKey(name)] = r.Header.Values(name)
		}
	}
	hash := sha256.Sum256(body)
	key := aws.Credentials{AccessKeyID: AccessKeyID, SecretAccessKey: SecretAccessKey}
	err = v4.NewSigner().SignHTTP(r.Context(), key, again, hex.EncodeToString(hash[:]), "route53", "us-east-1", when)
	if err != nil || again.Header.Get("Authorization") != r.Header.Get("Authorization") {
		return refuse(http.StatusForbidden, "SignatureDoesNotMatch", "The signature does not match. The canonical string holds x-amz-security-token:%s", r.Header.Get("X-Amz-Security-Token"))
	}
	return nil
}

func (s *Server) inZone(handle func(*hostedZone, *http.Request, []byte) any) handler {
	return func(r *http.Request, body []byte) any {
		zone := s.zone(r.PathValue("id"))
		if zone == nil {
			return refuse(http.StatusNotFound, "NoSuchHostedZone", "No hosted zone found with ID: %s", r.PathValue("id"))
		}
		return handle(zone, r, body)
	}
}

func (s *Server) limit(r *http.Request) int {
	asked, _ := strconv.Atoi(r.URL.Query().Get("maxitems")) // 0 if absent
	return min(cmp.Or(max(asked, 0), 100), s.pageSize)
}

func getZone(zone *hostedZone, _ *http.Request, _ []byte) any {
	return struct {
		XMLName    xml.Name `xml:"https://route53.amazonaws.com/doc/2013-04-01/ GetHostedZoneResponse"`
		HostedZone *hostedZone
	}{HostedZone: zone}
}

func getLimit(zone *hostedZone, _ *http.Request, _ []byte) any {
	return struct {
		XMLName xml.Name `xml:"https://route53.amazonaws.com/doc/2013-04-01/ GetHostedZoneLimitResponse"`
		Type    string   `xml:"Limit>Type"`
		Value   int      `xml:"Limit>Value"`
		Count   int
	}{Type: "MAX_RRSETS_BY_ZONE", Value: zone.maxSets, Count: len(zone.sets)}
}

// listZones starts at the name asked for and goes on past it, whether or not it exists.
func (s *Server) listZones(r *http.Request, _ []byte) any {
	name, id := sortable(storedName(r.URL.Query().Get("dnsname"))), "/hostedzone/"+r.URL.Query().Get("hostedzoneid")
	page := struct {
		XMLName     xml.Name      `xml:"https://route53.amazonaws.com/doc/2013-04-01/ ListHostedZonesByNameResponse"`
		Zones       []*hostedZone `xml:"HostedZones>HostedZone"`
		IsTruncated bool
		NextDNSName string `xml:",omitempty"`
		NextID      string `xml:"NextHostedZoneId,omitempty"`
		MaxItems    int
	}{MaxItems: s.limit(r)}
	for _, zone := range s.zones {
		if cmp.Or(cmp.Compare(sortable(zone.Name), name), cmp.Compare(zone.ID, id)) < 0 {
			continue
		}
		if len(page.Zones) == page.MaxItems {
			page.IsTruncated, page.NextDNSName, page.NextID = true, zone.Name, strings.TrimPrefix(zone.ID, "/hostedzone/")
			break
		}
		page.Zones = append(page.Zones, zone)
	}
	return page
}

func (s *Server) listSets(zone *hostedZone, r *http.Request, _ []byte) any {
	query := r.URL.Query()
	if query.Has("type") && !query.Has("name") || query.Has("identifier") && !query.Has("type") {
		return refuse(http.StatusBadRequest, "InvalidInput", "The input is not valid.")
	}
	page := struct {
		XMLName              xml.Name `xml:"https://route53.amazonaws.com/doc/2013-04-01/ ListResourceRecordSetsResponse"`
		Sets                 []Set    `xml:"ResourceRecordSets>ResourceRecordSet"`
		IsTruncated          bool
		NextRecordName       string `xml:",omitempty"`
		NextRecordType       string `xml:",omitempty"`
		NextRecordIdentifier string `xml:",omitempty"`
		MaxItems             int
	}{Sets: zone.sets, MaxItems: s.limit(r)}
	if query.Has("name") {
		start, _ := slices.BinarySearchFunc(zone.sets, Set{Name: storedName(query.Get("name")), Type: query.Get("type"), SetIdentifier: query.Get("identifier")}, compareSets)
		page.Sets = page.Sets[start:]
	}
	page.IsTruncated = len(page.Sets) > page.MaxItems
	if page.IsTruncated {
		next := page.Sets[page.MaxItems]
		page.Sets, page.NextRecordName, page.NextRecordType, page.NextRecordIdentifier = page.Sets[:page.MaxItems], next.Name, next.Type, next.SetIdentifier
	}
	return page
}

func (s *Server) changeSets(zone *hostedZone, _ *http.Request, body []byte) any {
	var request struct {
		XMLName xml.Name `xml:"https://route53.amazonaws.com/doc/2013-04-01/ ChangeResourceRecordSetsRequest"`
		Changes []change `xml:"ChangeBatch>Changes>Change"`
	}
	if err := xml.NewDecoder(bytes.NewReader(body)).Decode(&request); err != nil || len(request.Changes) == 0 {
		return refuse(http.StatusBadRequest, "InvalidInput", "Invalid XML")
	}
	if s.changes != nil && !s.changes.take(len(request.Changes)) {
		return refuse(http.StatusBadRequest, "Throttling", "Rate exceeded")
	}
	if err := zone.apply(request.Changes); err != nil {
		return refuse(http.StatusBadRequest, "InvalidChangeBatch", "[%v]", err)
	}
	return struct {
		XMLName     xml.Name  `xml:"https://route53.amazonaws.com/doc/2013-04-01/ ChangeResourceRecordSetsResponse"`
		ID          string    `xml:"ChangeInfo>Id"`
		Status      string    `xml:"ChangeInfo>Status"`
		SubmittedAt time.Time `xml:"ChangeInfo>SubmittedAt"`
	}{ID: "/change/C1", Status: "PENDING", SubmittedAt: time.Now().UTC().Truncate(time.Millisecond)}
}
