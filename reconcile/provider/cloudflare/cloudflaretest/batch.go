package cloudflaretest

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

const maxBatch = 200

// batch runs deletes, patches, puts and posts in that order, all or nothing, and stops at the first error.
func (s *Server) batch(r *http.Request, z *zone) (answer, *refusal) {
	var body struct{ Deletes, Patches, Puts, Posts []json.RawMessage }
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if r.Header.Get("Content-Type") != "application/json" || decoder.Decode(&body) != nil {
		return nil, &refusal{http.StatusBadRequest, 9207, "Request body is invalid."}
	}
	lists := [][]json.RawMessage{body.Deletes, body.Patches, body.Puts, body.Posts}
	if n := len(slices.Concat(lists...)); n == 0 || n > maxBatch {
		return nil, invalid("a batch takes 1 to %d records, not %d", maxBatch, n)
	}
	draft := &zone{Name: z.Name, records: slices.Clone(z.records)}
	var done []string
	for i, verb := range []string{"delete", "patch", "put", "post"} {
		for _, raw := range lists[i] {
			rec, refused := s.operate(draft, verb, raw)
			if refused != nil {
				return nil, refused
			}
			done = append(done, verb+" "+rec.Type+" "+rec.Content)
		}
	}
	z.records, s.operations = draft.records, append(s.operations, done...)
	return answer{"result": answer{}}, nil
}

func (s *Server) operate(z *zone, verb string, raw json.RawMessage) (rec Record, _ *refusal) {
	var given Record
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&given); err != nil {
		return rec, invalid("%v", err)
	}
	at := len(z.records)
	if verb == "post" {
		if given.ID != "" {
			return rec, invalid("a new record takes no id")
		}
		given.ID = s.newID()
	} else {
		at = slices.IndexFunc(z.records, func(r Record) bool { return r.ID == given.ID })
		if at < 0 {
			return rec, &refusal{http.StatusNotFound, 81044, "Record does not exist."}
		}
		rec = z.records[at]
		if rec.Meta.ReadOnly {
			return rec, &refusal{http.StatusBadRequest, 1043, "Unable to edit this record because this has been configured as read only."}
		}
		z.records = slices.Delete(z.records, at, at+1)
	}
	switch verb {
	case "delete":
		return rec, nil
	case "patch":
		// Decoding would write through these, into the zone that a refusal must leave as it was.
		rec.Data, rec.Tags = maps.Clone(rec.Data), slices.Clone(rec.Tags)
		if rec.Priority != nil {
			rec.Priority = new(*rec.Priority)
		}
		if err := json.Unmarshal(raw, &rec); err != nil {
			return rec, invalid("%v", err)
		}
	default:
		rec = given
	}
	rec.Name = strings.ToLower(rec.Name)
	if rec.Proxied || rec.TTL == 0 {
		rec.TTL = 1
	}
	if refused := z.check(rec); refused != nil {
		return rec, refused
	}
	z.records = slices.Insert(z.records, at, rec)
	return rec, nil
}

// dataFields lists each structured type's fields; "#" stands for a number.
var dataFields = map[string]string{
	"CAA":   "#flags tag value",
	"DS":    "#key_tag #algorithm #digest_type digest",
	"HTTPS": "#priority target value",
	"LOC": "#lat_degrees #lat_minutes #lat_seconds lat_direction #long_degrees #long_minutes #long_seconds long_direction " +
		"#altitude #size #precision_horz #precision_vert",
	"NAPTR": "#order #preference flags service regex replacement",
	"SRV":   "#priority #weight #port target",
	"SSHFP": "#algorithm #type fingerprint",
	"SVCB":  "#priority target value",
	"TLSA":  "#usage #selector #matching_type certificate",
}

var (
	hostName      = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	quotedStrings = regexp.MustCompile(`^"([^"\\]|\\.)+"( "([^"\\]|\\.)+")*$`)
)

func validValue(r Record) bool {
	address, _ := netip.ParseAddr(r.Content)
	switch r.Type {
	case "A":
		return address.Is4()
	case "AAAA":
		return address.Is6()
	case "CNAME", "NS", "PTR":
		return hostName.MatchString(r.Content)
	case "MX":
		return r.Priority != nil && (r.Content == "." || hostName.MatchString(r.Content))
	case "TXT":
		return quotedStrings.MatchString(r.Content)
	}
	fields := strings.Fields(dataFields[r.Type])
	for _, field := range fields {
		name, wantNumber := strings.CutPrefix(field, "#")
		_, isNumber := r.Data[name].(float64)
		if _, isText := r.Data[name].(string); isNumber != wantNumber || isText == wantNumber {
			return false
		}
	}
	return len(fields) > 0 && len(fields) == len(r.Data)
}

func isAddress(typ string) bool { return typ == "A" || typ == "AAAA" || typ == "CNAME" }

// check says why a record cannot join the zone.
func (z *zone) check(r Record) *refusal {
	switch {
	case r.Name != z.Name && !strings.HasSuffix(r.Name, "."+z.Name):
		return invalid("the name is not in the zone")
	case r.TTL != 1 && (r.TTL < 60 || r.TTL > 86400):
		return invalid("TTL must be between 60 and 86400 seconds, or 1 for Automatic")
	case r.Proxied && !isAddress(r.Type):
		return invalid("this record type cannot be proxied")
	case !validValue(r):
		return invalid("the value is not valid for the type %s", r.Type)
	}
	text := len(r.Content)
	for _, other := range z.records {
		if other.Name != r.Name {
			continue
		}
		// A CNAME at the apex is flattened, so only addresses are in its way.
		hasCNAME := r.Type == "CNAME" || other.Type == "CNAME"
		switch {
		case other.Type == r.Type && other.Content == r.Content && reflect.DeepEqual(other.Data, r.Data) && reflect.DeepEqual(other.Priority, r.Priority):
			return &refusal{http.StatusBadRequest, 81058, "An identical record already exists."}
		case hasCNAME && (r.Name != z.Name || isAddress(r.Type) && isAddress(other.Type)):
			return &refusal{http.StatusBadRequest, 81053, "An A, AAAA, or CNAME record with that host already exists."}
		case other.Type == "TXT":
			text += len(other.Content)
		}
	}
	if r.Type == "TXT" && text > 8192 {
		return invalid("the TXT records of one name hold at most 8192 characters")
	}
	return nil
}
