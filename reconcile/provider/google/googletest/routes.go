package googletest

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
)

func (s *Server) newRoutes() http.Handler {
	const zones = " /dns/v1/projects/{project}/managedZones"
	mux := http.NewServeMux()
	mux.HandleFunc(http.MethodGet+zones, s.listZones)
	route := func(method, path string, handle func(http.ResponseWriter, *http.Request, *zone)) {
		mux.HandleFunc(method+zones+"/{zone}"+path, func(w http.ResponseWriter, r *http.Request) {
			if z := s.zones[r.PathValue("zone")]; z != nil {
				handle(w, r, z)
			} else {
				Fail(w, http.StatusNotFound, "notFound", "The 'parameters.managedZone' resource does not exist.")
			}
		})
	}
	route(http.MethodGet, "/rrsets", s.listSets)
	route(http.MethodPost, "/changes", s.change)
	route(http.MethodGet, "/changes/{id}", look)
	return mux
}

func (s *Server) listZones(w http.ResponseWriter, r *http.Request) {
	items := []map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(s.zones)) {
		if z := s.zones[name]; z.dnsName == cmp.Or(r.FormValue("dnsName"), z.dnsName) {
			items = append(items, map[string]any{
				"kind": "dns#managedZone", "name": name, "dnsName": z.dnsName, "description": "", "visibility": z.visibility,
				"id": strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(name))), 10), "nameServers": z.sets[z.dnsName+" NS"].Values,
			})
		}
	}
	page(w, r, "dns#managedZonesListResponse", "managedZones", items, s.options.MaxPerPage)
}

func (s *Server) listSets(w http.ResponseWriter, r *http.Request, z *zone) {
	name, typ := r.FormValue("name"), r.FormValue("type")
	sets := slices.DeleteFunc(z.sorted(), func(set Set) bool { return name != "" && set.Name != name || typ != "" && set.Type != typ })
	page(w, r, "dns#resourceRecordSetsListResponse", "rrsets", listed(sets), s.options.MaxPerPage)
}

// page's token is an offset, so a change between two pages shifts the listing.
func page[T any](w http.ResponseWriter, r *http.Request, kind, field string, items []T, size int) {
	start, err := strconv.Atoi(cmp.Or(r.FormValue("pageToken"), "0"))
	if err != nil || start < 0 {
		Fail(w, http.StatusBadRequest, "invalid", "Invalid value for 'parameters.pageToken'.")
		return
	}
	start = min(start, len(items))
	end := min(start+size, len(items))
	body := map[string]any{"kind": kind, field: items[start:end]}
	if end < len(items) {
		body["nextPageToken"] = strconv.Itoa(end)
	}
	reply(w, http.StatusOK, body)
}

func (s *Server) change(w http.ResponseWriter, r *http.Request, z *zone) {
	var body struct{ Additions, Deletions []Set }
	if !standin.Decode(r, &body) || len(body.Additions)+len(body.Deletions) == 0 {
		Fail(w, http.StatusBadRequest, "required", "The 'entity.change' parameter is required but was missing.")
		return
	}
	if overQuota(body.Additions, body.Deletions) {
		Fail(w, http.StatusForbidden, "quotaExceeded", "The change would exceed quota.")
		return
	}
	next := maps.Clone(z.sets)
	for i, set := range body.Deletions {
		where := fmt.Sprintf("'entity.change.deletions[%d]'", i)
		old, exists := next[set.key()]
		switch {
		case !exists:
			Fail(w, http.StatusNotFound, "notFound", "The "+where+" resource does not exist.")
			return
		case old.TTL != set.TTL || !slices.Equal(old.Values, set.Values) || old.RoutingPolicy != nil:
			Fail(w, http.StatusPreconditionFailed, "conditionNotMet", "Precondition not met for "+where)
			return
		}
		delete(next, set.key())
	}
	for i, set := range body.Additions {
		where := fmt.Sprintf("'entity.change.additions[%d]'", i)
		if _, exists := next[set.key()]; exists {
			Fail(w, http.StatusConflict, "alreadyExists", "The resource "+where+" already exists")
			return
		}
		if !z.normalize(&set) {
			Fail(w, http.StatusBadRequest, "invalid", "Invalid value for "+where)
			return
		}
		next[set.key()] = set
	}
	for _, set := range next {
		if _, hasCNAME := next[set.Name+" CNAME"]; hasCNAME && set.Type != "CNAME" {
			Fail(w, http.StatusBadRequest, "cnameResourceRecordSetConflict", "A CNAME cannot share its name with other records.")
			return
		}
	}
	if next[z.dnsName+" SOA"].Values == nil || next[z.dnsName+" NS"].Values == nil {
		Fail(w, http.StatusBadRequest, "invalidZoneApex", "A zone must keep its SOA and NS.")
		return
	}
	z.sets = next
	made := change{
		Kind: "dns#change", Additions: listed(body.Additions), Deletions: listed(body.Deletions),
		StartTime: time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), ID: strconv.Itoa(len(z.changes)), looks: s.options.PendingLooks,
	}
	z.changes = append(z.changes, made)
	made.report(w)
}

func look(w http.ResponseWriter, r *http.Request, z *zone) {
	id, err := strconv.Atoi(r.PathValue("id"))
	if err != nil || id < 0 || id >= len(z.changes) {
		Fail(w, http.StatusNotFound, "notFound", "The 'parameters.changeId' resource does not exist.")
		return
	}
	z.changes[id].looks--
	z.changes[id].report(w)
}

func (c change) report(w http.ResponseWriter) {
	c.Status = "done"
	if c.looks > 0 {
		c.Status = "pending"
	}
	reply(w, http.StatusOK, c)
}

func overQuota(additions, deletions []Set) bool {
	bytes := 0
	for _, set := range slices.Concat(additions, deletions) {
		bytes += len(strings.Join(set.Values, ""))
		if len(set.Values) > 100 {
			return true
		}
	}
	return bytes > 100_000 || len(additions) > 1000 || len(deletions) > 1000
}

var types = strings.Fields("A AAAA ALIAS CAA CNAME DNSKEY DS HTTPS IPSECKEY MX NAPTR NS PTR SOA SPF SRV SSHFP SVCB TLSA TXT")

// normalize checks a set and spells its values the server's way, in reverse order, so that a client
// cannot guess what a deletion must repeat. Unquoted TXT is split at spaces.
func (z *zone) normalize(set *Set) bool {
	apex := set.Name == z.dnsName
	switch {
	case !slices.Contains(types, set.Type), !apex && !strings.HasSuffix(set.Name, "."+z.dnsName),
		set.TTL < 0, len(set.Values) == 0, set.Type == "CNAME" && len(set.Values) > 1,
		set.Type == "DS" && apex, set.Type == "NS" && strings.HasPrefix(set.Name, "*."):
		return false
	case set.Type == "ALIAS":
		return apex && z.visibility == "public" && len(set.Values) == 1 && dns.IsFqdn(set.Values[0])
	}
	for i, value := range set.Values {
		// With no origin, a target that lacks its last dot is an error.
		rr, ok := dns.NewZoneParser(strings.NewReader("x. 1 IN "+set.Type+" "+value), "", "").Next()
		if !ok {
			return false
		}
		set.Values[i] = strings.TrimPrefix(rr.String(), rr.Header().String())
	}
	slices.Reverse(set.Values)
	return true
}
