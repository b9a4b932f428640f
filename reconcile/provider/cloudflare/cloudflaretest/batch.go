package cloudflaretest

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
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
		return nil, badRequest(9207, "Request body is invalid.")
	}
	lists := [][]json.RawMessage{body.Deletes, body.Patches, body.Puts, body.Posts}
	if n := len(slices.Concat(lists...)); n == 0 || n > maxBatch {
		return nil, invalid("a batch takes 1 to %d records, not %d", maxBatch, n)
	}
	draft := new(*z)
	draft.records = slices.Clone(z.records)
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
			return rec, &refusal{status: http.StatusNotFound, Code: 81044, Message: "Record does not exist."}
		}
		rec = z.records[at]
		if rec.Meta.ReadOnly {
			return rec, badRequest(1043, "Unable to edit this record because this has been configured as read only.")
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
	if verb == "post" && z.quota != nil && len(z.records) >= *z.quota {
		return rec, badRequest(81045, "Record quota exceeded.")
	}
	z.records = slices.Insert(z.records, at, rec)
	return rec, nil
}
