package render

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// endpointClaims returns the claims of an object that spells out its records. They are held to all
// that a file's records are.
func (r *renderer) endpointClaims(origin Record, rule *zones.Rule) []claim {
	var claims []claim
	object := origin.Object
	for _, endpoint := range object.Endpoints {
		name, ok := r.parseHost(origin, endpoint.Name)
		if !ok || !r.admits(origin, name) {
			continue
		}
		key := record.Key{Name: name, Type: record.Type(strings.ToUpper(endpoint.Type))}
		if !key.Type.Known() {
			r.unknown[name] = append(r.unknown[name], record.Types()...) // it may be a slip for any of them
			r.report(origin, name, record.Warnf(record.CodeInvalid, rule.At, "%s is left as it is: %s gives it the type %.20q, which cannot be declared", name, object.Ref, endpoint.Type))
			continue
		}
		if code, reason := r.Zone.Refusal(rule.Team, key); reason != "" {
			r.report(origin, name, record.Warnf(code, rule.At, "%s is not published: %s", object.Ref, reason))
			continue
		}
		c := claim{origin: origin, key: key}
		if c.ttl, c.err = object.ttl(rule); c.err == nil {
			if c.sets, c.err = endpoint.sets(key, c.ttl, r.Zone.Name); c.err != nil {
				c.err = fmt.Errorf("%s has a bad %s endpoint: %w", object.Ref, key.Type, c.err)
			}
		}
		c.malformed = c.err != nil
		claims = append(claims, c)
	}
	return claims
}

func (e Endpoint) sets(key record.Key, ttl uint32, zone record.Name) (_ []record.Set, err error) {
	if e.SetIdentifier != "" {
		return nil, errors.New("routing policies are not supported; remove its setIdentifier")
	}
	if e.TTL != 0 {
		if ttl, err = record.ParseTTL(strconv.FormatInt(e.TTL, 10)); err != nil {
			return nil, err
		}
	}
	values := make([]string, len(e.Targets))
	for i, target := range e.Targets {
		if values[i], err = record.ParseValue(key.Type, target, zone); err != nil {
			return nil, err
		}
	}
	set := record.NewSet(key.Name, key.Type, ttl, values...)
	switch {
	case len(set.Values) == 0:
		return nil, errors.New("it has no targets")
	case len(set.Values) > 1 && key.Type.IsSingle():
		return nil, fmt.Errorf("it takes one target, not %d", len(set.Values))
	case set.LeadsToItself():
		return nil, errors.New("its target is its own name")
	}
	return []record.Set{set}, nil
}

// hiddenBy returns a file's record that would no longer be served if the set, a delegation or DNAME, were.
func (r *renderer) hiddenBy(cut *record.Set) *zones.Record {
	if cut.Type != record.NS && cut.Type != record.DNAME {
		return nil
	}
	for _, rec := range r.Zone.Records {
		hidden := rec.Name.Below(cut.Name) || cut.Type == record.NS && rec.Name == cut.Name && rec.Type != record.DS
		if !hidden || !rec.Providers.Has(r.Provider) {
			continue
		}
		if glue := cut.Type == record.NS && (rec.Type == "" || rec.Type.IsAddress()) && slices.Contains(cut.Values, rec.Name.FQDN()); !glue {
			return rec
		}
	}
	return nil
}
