package azuretest

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
)

const maxTop = 1000

type object = map[string]any

// refuse answers as the DNS service does.
func refuse(w http.ResponseWriter, status int, code, message string) {
	standin.Reply(w, status, object{"code": code, "message": message})
}

// refuseEarly answers as the Resource Manager in front of it does.
func refuseEarly(w http.ResponseWriter, status int, code, message string) {
	standin.Reply(w, status, object{"error": object{"code": code, "message": message}})
}

// inZone makes the Resource Manager's checks, and then calls the handler with the lock held.
func (s *Server) inZone(handle func(http.ResponseWriter, *http.Request, *zone)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		z := s.zones[strings.ToLower(r.PathValue("zone"))]
		switch {
		case !s.isAuthorized(r):
			refuseEarly(w, http.StatusUnauthorized, "InvalidAuthenticationToken", "The access token is invalid: "+r.Header.Get("Authorization"))
		case r.PathValue("subscription") != Subscription || !strings.EqualFold(r.PathValue("group"), ResourceGroup):
			refuseEarly(w, http.StatusForbidden, "AuthorizationFailed", "The client does not have authorization over this scope.")
		case !slices.Equal(r.URL.Query()["api-version"], []string{s.dialect.version}):
			refuseEarly(w, http.StatusBadRequest, "InvalidApiVersionParameter", "The api-version is invalid.")
		case z == nil || r.PathValue("collection") != s.dialect.collection:
			code := "ResourceNotFound"
			if r.PathValue("name") != "" {
				code = "ParentResourceNotFound"
			}
			refuseEarly(w, http.StatusNotFound, code, "The resource '"+r.PathValue("zone")+"' was not found.")
		default:
			handle(w, r, z)
		}
	}
}

// admit counts a request, or answers that there have been too many.
func (s *Server) admit(w http.ResponseWriter, z *zone, operation string) bool {
	if !s.options.Throttle {
		return true
	}
	recent := slices.DeleteFunc(z.recent[operation], func(at time.Time) bool { return time.Since(at) >= time.Minute })
	z.recent[operation] = recent
	if len(recent) >= s.dialect.perMinute[operation] {
		w.Header().Set("Retry-After", strconv.Itoa(int(time.Until(recent[0].Add(time.Minute)).Seconds())+1))
		refuse(w, http.StatusTooManyRequests, "Throttled", "Too many operations are requested. Current operation is throttled.")
		return false
	}
	z.recent[operation] = append(recent, time.Now())
	return true
}

func (s *Server) getZone(w http.ResponseWriter, _ *http.Request, z *zone) {
	if !s.admit(w, z, "zone") {
		return
	}
	properties := object{"numberOfRecordSets": len(z.sets), "maxNumberOfRecordSets": s.options.MaxSets}
	if s.options.MaxValues > 0 {
		properties["maxNumberOfRecordsPerRecordSet"] = s.options.MaxValues
	} else if !s.options.Private {
		properties["maxNumberOfRecordsPerRecordSet"] = nil
	}
	standin.Reply(w, http.StatusOK, object{"name": z.name, "location": "global", "properties": properties})
}

// listSets pages by position, so a deletion between two pages makes the listing skip a set.
func (s *Server) listSets(w http.ResponseWriter, r *http.Request, z *zone) {
	if !s.admit(w, z, "list") {
		return
	}
	top, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("$top"), "100"))
	if err != nil || top < 1 || top > maxTop {
		refuse(w, http.StatusBadRequest, "BadRequest", "Invalid $top value. It must be a number between '1' and '1000'.")
		return
	}
	keys := slices.Sorted(maps.Keys(z.sets))
	first := 0
	if token := r.URL.Query().Get("$skipToken"); token != "" {
		position, _ := base64.StdEncoding.DecodeString(token)
		if _, err := fmt.Sscanf(string(position), ">>>%d", &first); err != nil || first < 0 {
			refuse(w, http.StatusBadRequest, "BadRequest", "Invalid $skipToken value.")
			return
		}
	}
	end := min(first+min(top, s.options.MaxPage), len(keys))
	sets := []object{}
	for _, key := range keys[min(first, end):end] {
		sets = append(sets, s.show(z, z.sets[key]))
	}
	page := object{"value": sets}
	if end < len(keys) {
		token := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, ">>>%d", end)) // it has a "+"
		page["nextLink"] = fmt.Sprintf("http://%s%s?api-version=%s&$top=%d&$skipToken=%s", r.Host, r.URL.EscapedPath(), s.dialect.version, top, url.QueryEscape(token))
	}
	standin.Reply(w, http.StatusOK, page)
}

func (s *Server) show(z *zone, set storedSet) object {
	properties := maps.Clone(s.dialect.listedWith)
	properties["fqdn"] = strings.TrimPrefix(set.name+"."+z.name+".", "@.")
	for key, value := range set.properties {
		properties[key] = value
	}
	return object{"name": set.name, "type": s.dialect.typePrefix + set.typ, "etag": set.etag, "properties": properties}
}

func keyOf(r *http.Request) string { return setKey(r.PathValue("name"), r.PathValue("type")) }

func (s *Server) getSet(w http.ResponseWriter, r *http.Request, z *zone) {
	if !s.admit(w, z, "get") {
		return
	}
	set, exists := z.sets[keyOf(r)]
	if !exists {
		refuse(w, http.StatusNotFound, "NotFound", "The resource record '"+r.PathValue("name")+"' does not exist.")
		return
	}
	standin.Reply(w, http.StatusOK, s.show(z, set))
}

// meetsConditions checks a write's preconditions, or answers that they fail. The etag of an absent set is "".
func meetsConditions(w http.ResponseWriter, r *http.Request, etag string) bool {
	switch wanted := r.Header.Get("If-Match"); {
	case r.Header.Get("If-None-Match") == "*" && etag != "":
		refuse(w, http.StatusPreconditionFailed, "PreconditionFailed", "The Record set exists already and hence cannot be created again.")
	case wanted != "" && wanted != etag:
		refuse(w, http.StatusPreconditionFailed, "PreconditionFailed", "The Record set has been modified (etag mismatch).")
	default:
		return true
	}
	return false
}

func (s *Server) putSet(w http.ResponseWriter, r *http.Request, z *zone) {
	old, exists := z.sets[keyOf(r)]
	operation, status := "create", http.StatusCreated
	if exists {
		operation, status = "update", http.StatusOK
	}
	if !s.admit(w, z, operation) || !meetsConditions(w, r, old.etag) {
		return
	}
	var body struct {
		Properties map[string]json.RawMessage `json:"properties"`
	}
	if !standin.Decode(r, &body) {
		refuse(w, http.StatusBadRequest, "BadRequest", "The request was invalid.")
		return
	}
	set := storedSet{name: cmp.Or(old.name, r.PathValue("name")), typ: strings.ToUpper(r.PathValue("type")), etag: rand.Text(), properties: body.Properties}
	switch err := s.check(set); {
	case err != nil:
		refuse(w, http.StatusBadRequest, "BadRequest", err.Error())
	case s.clashes(z, set):
		refuse(w, http.StatusConflict, "Conflict", "The record could not be created because a CNAME record cannot share its name.")
	case !exists && len(z.sets) >= s.options.MaxSets:
		const message = "You have reached or exceeded the maximum number of record resources in the zone."
		details := []object{{"code": "MaximumNumberOfRecordSetsReached", "message": message}}
		standin.Reply(w, http.StatusConflict, object{"code": "Conflict", "message": message, "details": details})
	default:
		z.sets[keyOf(r)] = set
		standin.Reply(w, status, s.show(z, set))
	}
}

func (s *Server) clashes(z *zone, set storedSet) bool {
	for other := range s.dialect.valueKeys {
		_, exists := z.sets[setKey(set.name, other)]
		if exists && (other == "CNAME") != (set.typ == "CNAME") {
			return true
		}
	}
	return set.typ == "CNAME" && set.name == "@"
}

func (s *Server) deleteSet(w http.ResponseWriter, r *http.Request, z *zone) {
	set, exists := z.sets[keyOf(r)]
	switch {
	case !s.admit(w, z, "delete"):
	case !exists:
		w.WriteHeader(http.StatusNoContent)
	case set.name == "@" && (set.typ == "SOA" || set.typ == "NS"):
		refuse(w, http.StatusBadRequest, "BadRequest", "The record set cannot be deleted.")
	case meetsConditions(w, r, set.etag):
		delete(z.sets, keyOf(r))
	}
}
