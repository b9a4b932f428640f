package vultrtest

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strconv"

	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
)

func (s *Server) newRoutes() http.Handler {
	mux := http.NewServeMux()
	route := func(method, path string, handle func(w http.ResponseWriter, r *http.Request, zone string, index int)) {
		mux.HandleFunc(method+" /v2/domains/{zone}/records"+path, func(w http.ResponseWriter, r *http.Request) {
			zone, id, index := r.PathValue("zone"), r.PathValue("id"), 0
			if id != "" {
				index = slices.IndexFunc(s.zones[zone], func(record Record) bool { return record.ID == id })
			}
			if s.zones[zone] == nil || index < 0 {
				fail(w, http.StatusNotFound, "Not found.")
				return
			}
			handle(w, r, zone, index)
		})
	}
	route(http.MethodGet, "", s.list)
	route(http.MethodPost, "", s.post)
	route(http.MethodPatch, "/{id}", s.patch)
	route(http.MethodGet, "/{id}", func(w http.ResponseWriter, _ *http.Request, zone string, index int) {
		standin.Reply(w, http.StatusOK, map[string]Record{"record": s.zones[zone][index]})
	})
	route(http.MethodDelete, "/{id}", func(w http.ResponseWriter, _ *http.Request, zone string, index int) {
		s.zones[zone] = slices.Delete(s.zones[zone], index, index+1)
		noContent(w)
	})
	return mux
}

// list's cursor is an offset, so a change between two pages shifts the listing.
func (s *Server) list(w http.ResponseWriter, r *http.Request, zone string, _ int) {
	size, sizeErr := strconv.Atoi(cmp.Or(r.URL.Query().Get("per_page"), "100"))
	cursor, cursorErr := base64.StdEncoding.DecodeString(r.URL.Query().Get("cursor"))
	start, startErr := strconv.Atoi(cmp.Or(string(cursor), "0"))
	if cmp.Or(sizeErr, cursorErr, startErr) != nil || size < 1 || size > 500 || start < 0 {
		fail(w, http.StatusBadRequest, "Invalid per_page or cursor.")
		return
	}
	records, next := s.zones[zone], ""
	start = min(start, len(records))
	end := min(start+min(size, s.options.MaxPerPage), len(records))
	if end < len(records) {
		next = base64.StdEncoding.EncodeToString([]byte(strconv.Itoa(end)))
	}
	standin.Reply(w, http.StatusOK, map[string]any{
		"records": records[start:end],
		"meta":    map[string]any{"total": len(records), "links": map[string]string{"next": next, "prev": ""}},
	})
}

func (s *Server) post(w http.ResponseWriter, r *http.Request, zone string, _ int) {
	record := Record{Priority: -1, TTL: 300}
	if !standin.Decode(r, &record) || record.ID != "" {
		fail(w, http.StatusBadRequest, "Invalid body.")
	} else if s.admit(w, zone, record) {
		standin.Reply(w, http.StatusCreated, map[string]Record{"record": s.add(zone, record)})
	}
}

func (s *Server) patch(w http.ResponseWriter, r *http.Request, zone string, index int) {
	record := s.zones[zone][index]
	body := struct {
		Name, Data    *string
		Priority, TTL *int
	}{&record.Name, &record.Data, &record.Priority, &record.TTL}
	if !standin.Decode(r, &body) {
		fail(w, http.StatusBadRequest, "Invalid body; the type cannot be changed.")
	} else if s.admit(w, zone, record) {
		s.zones[zone][index] = record
		noContent(w)
	}
}

const host = `[\w-]+(\.[\w-]+)*` // with no final dot

var (
	validName = regexp.MustCompile(`^(|\*|(\*\.)?` + host + `)$`)
	validData = map[string]func(string) bool{
		"A":     func(data string) bool { ip, err := netip.ParseAddr(data); return err == nil && ip.Is4() },
		"AAAA":  func(data string) bool { ip, err := netip.ParseAddr(data); return err == nil && ip.Is6() },
		"CAA":   regexp.MustCompile(`^\d+ \w+ "[^ "]+"$`).MatchString,
		"CNAME": regexp.MustCompile(`^` + host + `$`).MatchString,
		"MX":    regexp.MustCompile(`^` + host + `$`).MatchString,
		"NS":    regexp.MustCompile(`^` + host + `$`).MatchString,
		"SRV":   regexp.MustCompile(`^\d+ \d+ (\.|` + host + `)$`).MatchString,
		"SSHFP": regexp.MustCompile(`^\d+ \d+ [[:xdigit:]]+$`).MatchString,
		"TXT":   regexp.MustCompile(`^"[^"]+"$`).MatchString,
	}
)

func (s *Server) admit(w http.ResponseWriter, zone string, record Record) bool {
	problem := ""
	switch valid := validData[record.Type]; {
	case valid == nil || !valid(record.Data):
		problem = "Invalid type or data."
	case !validName.MatchString(record.Name) || record.Name == "" && record.Type == "CNAME":
		problem = "Invalid name."
	case record.TTL < 1:
		problem = "Invalid TTL."
	case (record.Type == "MX" || record.Type == "SRV") && record.Priority < 0:
		problem = "A priority is required."
	}
	for _, other := range s.zones[zone] {
		switch {
		case other.Name != record.Name || other.ID == record.ID:
		case other.Type == "CNAME" || record.Type == "CNAME":
			problem = "A CNAME cannot share its name with other records."
		case other.Type == record.Type && other.TTL != record.TTL && s.options.OneTTL:
			problem = "All records of a set must have one TTL."
		case other.Type == record.Type && other.Data == record.Data && other.Priority == record.Priority && !s.options.Duplicates:
			problem = "Duplicate records are not allowed."
		}
	}
	if problem != "" {
		fail(w, http.StatusBadRequest, problem)
	}
	return problem == ""
}

// noContent answers as Vultr does, with the Content-Type of a page.
func noContent(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/html; charset=UTF-8")
	w.WriteHeader(http.StatusNoContent)
}

func fail(w http.ResponseWriter, status int, message string) {
	standin.Reply(w, status, map[string]any{"error": message, "status": status})
}
