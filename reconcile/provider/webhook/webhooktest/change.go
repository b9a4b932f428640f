package webhooktest

import (
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

type changes struct {
	Create    []Endpoint `json:"create"`
	UpdateOld []Endpoint `json:"updateOld"`
	UpdateNew []Endpoint `json:"updateNew"`
	Delete    []Endpoint `json:"delete"`
}

// change carries out POST /records and returns its status.
func (s *Server) change(r *http.Request) int {
	var asked changes
	if !decode(r, &asked) {
		return http.StatusBadRequest
	}
	if len(asked.UpdateOld) != len(asked.UpdateNew) ||
		slices.ContainsFunc(slices.Concat(asked.Create, asked.UpdateNew), s.refuses) ||
		slices.ContainsFunc(slices.Concat(asked.UpdateOld, asked.Delete), s.lacks) {
		return http.StatusInternalServerError
	}
	for _, e := range asked.Create {
		s.write(e)
	}
	for i, e := range asked.UpdateNew {
		s.removeTargets(asked.UpdateOld[i])
		s.write(e)
	}
	for _, e := range asked.Delete {
		s.removeTargets(e)
	}
	return http.StatusNoContent
}

// refuses reports whether a new endpoint is not spelt as external-dns would spell it, or is not in its stored form.
func (s *Server) refuses(e Endpoint) bool {
	misspelt := func(target string) bool {
		hasDot := strings.HasSuffix(target, ".")
		switch e.Type {
		case "CNAME", "NS", "MX", "PTR", "DNAME":
			return hasDot && !strings.HasSuffix(target, " .")
		case "SRV":
			return !hasDot
		}
		return false
	}
	isSame := func(other Endpoint) bool { return reflect.DeepEqual(e, other) }
	return strings.HasSuffix(e.Name, ".") || len(e.Targets) == 0 || slices.ContainsFunc(e.Targets, misspelt) ||
		e.TTL == 0 && s.options.Adjust == nil || !slices.ContainsFunc(s.adjust(e), isSame)
}

// lacks reports whether an old endpoint is not exactly one that is listed.
func (s *Server) lacks(old Endpoint) bool {
	return !slices.ContainsFunc(s.endpoints, func(e Endpoint) bool { return e.Name == old.Name && reflect.DeepEqual(e, old) })
}

func (s *Server) write(e Endpoint) {
	if !slices.ContainsFunc(s.options.Zones, func(zone string) bool { return strings.HasSuffix("."+e.Name, "."+zone) }) {
		return
	}
	if s.options.OnePerTarget {
		for _, target := range e.Targets {
			one := e
			one.Targets = []string{target}
			s.add(one)
		}
		return
	}
	if i := slices.IndexFunc(s.endpoints, e.isSameSet); i >= 0 {
		s.endpoints[i].Targets = slices.Concat(s.endpoints[i].Targets, e.Targets)
		return
	}
	slices.Reverse(e.Targets)
	s.add(e)
}

func (s *Server) add(e Endpoint) {
	s.lastID++
	e.Labels = map[string]string{"id": strconv.Itoa(s.lastID)}
	s.endpoints = append(s.endpoints, e)
}

// removeTargets takes the old endpoint's targets out of its set, whichever endpoints hold them by now.
func (s *Server) removeTargets(old Endpoint) {
	var kept []Endpoint
	for _, e := range s.endpoints {
		if old.isSameSet(e) {
			e.Targets = slices.DeleteFunc(slices.Clone(e.Targets), func(target string) bool { return slices.Contains(old.Targets, target) })
			if len(e.Targets) == 0 {
				continue
			}
		}
		kept = append(kept, e)
	}
	s.endpoints = append(s.endpoints[:0], kept...)
}

func (e Endpoint) isSameSet(other Endpoint) bool {
	return e.Name == other.Name && e.Type == other.Type && e.SetIdentifier == other.SetIdentifier
}
