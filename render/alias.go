package render

import (
	"slices"

	"github.com/zonegate/zonegate/zones/record"
)

// AsksForAlias reports whether a discovered CNAME's object would rather have an ALIAS.
func (rec *Record) AsksForAlias() bool {
	if rec.Rule == nil {
		return false
	}
	isAlias := func(property Property) bool { return property.setting() == "alias" }
	for _, endpoint := range rec.Object.Endpoints {
		if !slices.ContainsFunc(endpoint.ProviderSpecific, isAlias) {
			continue
		}
		name, _ := record.ParseName(endpoint.Name) // what is not a name is not the record's
		if name == rec.Name {
			return settings{}.with(endpoint.ProviderSpecific).asksForAlias()
		}
	}
	return rec.Object.settings().asksForAlias()
}

// WithAliases returns the zone with an ALIAS in place of each discovered CNAME for which choose says so. That
// depends on the provider and on what is live, which rendering does not know.
func (d *Desired) WithAliases(choose func(cname *Record, alias *record.Set) bool) *Desired {
	aliases := map[int]*record.Set{}
	for i := range d.Records {
		rec := &d.Records[i]
		if rec.Rule == nil || rec.Type != record.CNAME {
			continue
		}
		alias := *rec.Set
		alias.Type = record.ALIAS
		if !d.Zone.IgnoresSet(alias.Key()) && d.Zone.Members[rec.Team].Limits.Allows(record.ALIAS) && choose(rec, &alias) {
			aliases[i] = &alias
		}
	}
	if len(aliases) == 0 {
		return d
	}
	changed := *d
	changed.Records = slices.Clone(d.Records)
	for i, alias := range aliases {
		changed.Records[i].Set = alias
	}
	slices.SortFunc(changed.Records, func(a, b Record) int { return a.Key().Compare(b.Key()) })
	return &changed
}
