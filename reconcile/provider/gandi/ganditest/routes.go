package ganditest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// newRoutes includes the routes that erase a whole name or zone, so that a client which strays into
// them loses records here too.
func (s *Server) newRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { notFound(w) })
	route := func(method string, handle func(http.ResponseWriter, *http.Request, zone), paths ...string) {
		for _, path := range paths {
			mux.HandleFunc(method+" /v5/livedns/domains/{zone}"+path, func(w http.ResponseWriter, r *http.Request) {
				if z := s.zones[r.PathValue("zone")]; z != nil {
					handle(w, r, z)
				} else {
					notFound(w)
				}
			})
		}
	}
	const all, slash, name, set = "/records", "/records/{$}", "/records/{name}", "/records/{name}/{type}"
	route(http.MethodGet, getDomain, "")
	route(http.MethodGet, s.list, all, name)
	route(http.MethodGet, s.get, set)
	route(http.MethodPost, s.post, all, name, set)
	route(http.MethodPut, s.putMany, all, slash, name)
	route(http.MethodPut, s.put, set)
	route(http.MethodDelete, s.delete, all, slash, name, set)
	return mux
}

func getDomain(w http.ResponseWriter, r *http.Request, _ zone) {
	href := "http://" + r.Host + r.URL.EscapedPath()
	reply(w, http.StatusOK, map[string]any{
		"fqdn": r.PathValue("zone"), "automatic_snapshots": true,
		"domain_href": href, "domain_keys_href": href + "/keys", "domain_records_href": href + "/records",
	})
}

func (s *Server) list(w http.ResponseWriter, r *http.Request, z zone) {
	query := r.URL.Query()
	page, pageErr := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	size, sizeErr := strconv.Atoi(cmp.Or(query.Get("per_page"), "100"))
	if pageErr != nil || sizeErr != nil || page < 1 || page > 1<<20 || size < 1 {
		refuse(w, "page", "page and per_page must be numbers from 1")
		return
	}
	size = min(size, s.options.MaxPerPage)

	records := z.sorted()
	if s.options.ListApex {
		records = append([]Record{
			{"@", "NS", defaultTTL, []string{"ns-1-a.gandi.net.", "ns-2-b.gandi.net."}},
			{"@", "SOA", defaultTTL, []string{"ns1.gandi.net. hostmaster.gandi.net. 1 10800 3600 604800 10800"}},
		}, records...)
	}
	w.Header().Set("Total-Count", strconv.Itoa(len(records)))
	name, typ := r.PathValue("name"), query.Get("rrset_type")
	records = slices.DeleteFunc(records, func(record Record) bool {
		return name != "" && record.Name != name || typ != "" && record.Type != typ
	})
	if name != "" || typ != "" {
		w.Header().Set("Filtered-Count", strconv.Itoa(len(records)))
	}
	if name != "" && len(records) == 0 && s.options.EmptyNameIs404 {
		noSuchRecord(w, name)
		return
	}
	if name != "" {
		s.options.NameCount.rewrite(w.Header())
	}

	link := func(page int, rel string) string {
		query.Set("page", strconv.Itoa(page))
		return fmt.Sprintf("<http://%s%s?%s>; rel=%q", r.Host, r.URL.EscapedPath(), query.Encode(), rel)
	}
	if last := (len(records) + size - 1) / size; page < last {
		w.Header().Set("Link", link(page+1, "next")+", "+link(last, "last"))
	} else if page > 1 && s.options.LastPageLinksBack {
		w.Header().Set("Link", link(page-1, "prev"))
	}
	shown := []shownRecord{}
	for _, record := range records[min((page-1)*size, len(records)):min(page*size, len(records))] {
		shown = append(shown, s.show(r, record))
	}
	reply(w, http.StatusOK, shown)
}

// rewrite changes headers that are as CountFiltered gives them.
func (c NameCount) rewrite(header http.Header) {
	switch c {
	case CountFiltered:
		return
	case CountName:
		header.Set("Total-Count", header.Get("Filtered-Count"))
	case CountZone:
	case CountNothing:
		header.Del("Total-Count")
	}
	header.Del("Filtered-Count")
}

type shownRecord struct {
	Record
	Href string `json:"rrset_href"`
}

func (s *Server) show(r *http.Request, record Record) shownRecord {
	if s.options.OmitDefaultTTL && record.TTL == defaultTTL {
		record.TTL = 0
	}
	return shownRecord{record, fmt.Sprintf("http://%s/v5/livedns/domains/%s/records/%s/%s", r.Host, r.PathValue("zone"), url.QueryEscape(record.Name), record.Type)}
}

func (s *Server) get(w http.ResponseWriter, r *http.Request, z zone) {
	if record, ok := z[r.PathValue("name")][r.PathValue("type")]; ok {
		reply(w, http.StatusOK, s.show(r, record))
	} else {
		noSuchRecord(w, r.PathValue("name")+"/"+r.PathValue("type"))
	}
}

func noSuchRecord(w http.ResponseWriter, which string) {
	reply(w, http.StatusNotFound, map[string]any{
		"code": http.StatusNotFound, "object": "dns-record", "cause": "Not Found",
		"message": fmt.Sprintf("There is no record %s in the zone", which),
	})
}

func (s *Server) post(w http.ResponseWriter, r *http.Request, z zone) {
	var record Record
	if !decode(w, r, &record) || !s.admit(w, r, z, &record) {
		return
	}
	old, exists := z[record.Name][record.Type]
	switch {
	case !exists:
		z.put(record)
		w.Header().Set("Location", s.show(r, record).Href)
		acknowledge(w, http.StatusCreated)
	case old.TTL == record.TTL && slices.Equal(old.Values, record.Values) && !s.options.RepeatedPostIs409:
		acknowledge(w, http.StatusOK)
	default:
		fail(w, http.StatusConflict, "A record with that name and type already exists.")
	}
}

func (s *Server) put(w http.ResponseWriter, r *http.Request, z zone) {
	var record Record
	if !decode(w, r, &record) || !s.admit(w, r, z, &record) {
		return
	}
	if _, exists := z[record.Name][record.Type]; !exists && s.options.PutAbsentIs404 {
		notFound(w)
		return
	}
	z.put(record)
	w.Header().Set("Location", s.show(r, record).Href)
	acknowledge(w, http.StatusCreated)
}

func (s *Server) putMany(w http.ResponseWriter, r *http.Request, z zone) {
	var body struct {
		Items []Record `json:"items"`
	}
	if !decode(w, r, &body) {
		return
	}
	if body.Items == nil {
		refuse(w, "items", "Required")
		return
	}
	next := zone{}
	if name := r.PathValue("name"); name != "" {
		maps.Copy(next, z)
		delete(next, name)
	}
	for _, record := range body.Items {
		if !s.admit(w, r, next, &record) {
			return
		}
		next.put(record)
	}
	s.zones[r.PathValue("zone")] = next
	acknowledge(w, http.StatusCreated)
}

func (s *Server) delete(w http.ResponseWriter, r *http.Request, z zone) {
	name, typ := r.PathValue("name"), r.PathValue("type")
	_, exists := z[name][typ]
	switch {
	case name == "":
		clear(z)
	case typ == "":
		delete(z, name)
	case !exists && !s.options.DeleteAbsentIs204:
		notFound(w)
		return
	default:
		z.remove(name, typ)
	}
	w.WriteHeader(http.StatusNoContent)
}

// admit completes the record from the path and puts it in its stored form, or answers with a refusal.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, z zone, record *Record) bool {
	record.Name, record.Type = cmp.Or(r.PathValue("name"), record.Name), cmp.Or(r.PathValue("type"), record.Type)
	field, problem := s.options.normalize(record, r.PathValue("zone"))
	switch {
	case problem != "":
		refuse(w, field, problem)
	case !z.clashes(*record):
		return true
	case s.options.ClashIs409:
		fail(w, http.StatusConflict, "A CNAME cannot share its name with other records.")
	default:
		refuse(w, "rrset_type", "A CNAME cannot share its name with other records.")
	}
	return false
}

func decode(w http.ResponseWriter, r *http.Request, into any) bool {
	if r.Header.Get("Content-Type") != "application/json" {
		fail(w, http.StatusUnsupportedMediaType, "The Content-Type must be application/json.")
		return false
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		refuse(w, "body", err.Error())
		return false
	}
	return true
}

func reply(w http.ResponseWriter, status int, body any) {
	// Gandi spells the charset in lower case after a success, and in upper case after an error.
	if status < http.StatusBadRequest {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
	} else {
		w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func acknowledge(w http.ResponseWriter, status int) {
	reply(w, status, map[string]string{"message": "DNS Record Created"})
}

func notFound(w http.ResponseWriter) {
	fail(w, http.StatusNotFound, "The resource could not be found.")
}

// fail answers in the shape of every error but 400.
func fail(w http.ResponseWriter, status int, message string) {
	cause := http.StatusText(status)
	reply(w, status, map[string]any{"code": status, "message": message, "object": "HTTP" + strings.ReplaceAll(cause, " ", ""), "cause": cause})
}

// refuse answers 400, whose shape has no message.
func refuse(w http.ResponseWriter, field, description string) {
	reply(w, http.StatusBadRequest, map[string]any{
		"status": "error",
		"errors": []map[string]string{{"location": "body", "name": field, "description": description}},
	})
}
