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

// endpointCandidates returns the candidates of an object that spells out its records. They must pass
// the same checks as a file's records.
func (r *renderer) endpointCandidates(origin Record, rule *zones.Rule) []candidate {
	var candidates []candidate
	object := origin.Object
	for _, endpoint := range object.Endpoints {
		name, ok := r.parseHost(origin, endpoint.Name)
		if !ok || !r.admits(origin, name) {
			continue
		}
		key := record.Key{Name: name, Type: record.Type(strings.ToUpper(endpoint.Type))}
		given := object.settings().with(endpoint.ProviderSpecific)
		if isIP(key.Type) && given.asksForAlias() && endpoint.targetsHost() {
			key.Type = record.ALIAS // this is how Route 53 spells one
		}
		if !key.Type.Known() {
			r.unknown[name] = append(r.unknown[name], record.Types()...) // any type may have been meant
			r.report(origin, name, record.Warnf(record.CodeInvalid, rule.At, "%s is left as it is: %s gives it the type %.20q, which cannot be declared", name, object.Ref, endpoint.Type))
			continue
		}
		if code, reason := r.Zone.Refusal(rule.Team, key); reason != "" {
			r.report(origin, name, record.Warnf(code, rule.At, "%s is not published: %s", object.Ref, reason))
			continue
		}
		c := candidate{origin: origin, key: key}
		c.err = c.applySettings(given)
		if c.err == nil {
			c.sets, c.err = endpoint.sets(key, c.ttl, r.Zone.Name)
			if c.err != nil {
				c.err = fmt.Errorf("%s has a bad %s endpoint: %w", object.Ref, key.Type, c.err)
			}
		}
		c.malformed = c.err != nil
		candidates = append(candidates, c)
	}
	return candidates
}

func (e Endpoint) targetsHost() bool {
	address, err := zones.ParseAddress(strings.Join(e.Targets, ","))
	return err == nil && address.Host != ""
}

func (e Endpoint) sets(key record.Key, ttl uint32, zone record.Name) (_ []record.Set, err error) {
	if e.SetIdentifier != "" {
		return nil, errors.New("routing policies are not supported; remove its setIdentifier")
	}
	if e.TTL != 0 {
		ttl, err = record.ParseTTL(strconv.FormatInt(e.TTL, 10))
		if err != nil {
			return nil, err
		}
	}
	values := make([]record.Value, len(e.Targets))
	for i, target := range e.Targets {
		values[i], err = record.ParseExactValue(key.Type, target, zone)
		if err != nil {
			return nil, err
		}
	}
	set := record.NewExactSet(key.Name, key.Type, ttl, values...)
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

// hiddenBy returns a file's record that the set would hide, if the set is a delegation or a DNAME.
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
