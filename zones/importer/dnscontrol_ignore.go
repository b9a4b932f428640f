package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// readDirectives tells of what a D() says besides its records. The zone must have its entries already.
func (r *irReader) readDirectives() {
	caveat := func(text string) { r.zone.addCaveat(r.at, text) }
	if r.domain.NoPurge {
		caveat("NO_PURGE leaves the live records that are not declared alone; " + keepShared)
	}
	for _, rule := range r.domain.ignoreRules() {
		call := fmt.Sprintf("IGNORE(%q, %q, %q)", rule.Label, rule.Types, rule.Target)
		if entry := r.addIgnore(rule); entry != "" {
			caveat(fmt.Sprintf(`%s becomes %s under the zone's "ignore" in a policy that import writes; add it to any other, unless a team declares a set that it covers`, call, entry))
		} else {
			caveat(fmt.Sprintf(`%s leaves live records alone that no entry of the policy's "ignore" picks out safely; %s`, call, keepShared))
		}
	}
	if r.domain.IgnoreExternalDNS {
		caveat(`IGNORE_EXTERNAL_DNS leaves the records of external-dns alone. So does Zonegate, by their markers; if these have a prefix, give it under the zone's "externalDNS" in the policy`)
	}
	for _, rec := range r.domain.Absent {
		caveat(fmt.Sprintf("ENSURE_ABSENT for %.80q %s is not imported: a shared zone keeps that record if it is still live", rec.Name, rec.Type))
	}
	if r.domain.AutoDNSSEC != "" {
		caveat("AUTODNSSEC is not imported: Zonegate leaves the signing of a zone as it is at the provider")
	}
	if r.zone.Horizon != "" {
		caveat("these records are one view of a zone with split horizons, and must reach only that view's provider")
	}
}

// ignoreRules returns the domain's rules in today's form, with "*" for a pattern that is not given.
func (d *irDomain) ignoreRules() []irIgnore {
	// Version 3 has a bare pattern, or an object with the types too.
	old := func(text json.RawMessage) (pattern, types string) {
		var object struct{ Pattern, Type, Types string }
		if json.Unmarshal(text, &pattern) != nil && json.Unmarshal(text, &object) == nil {
			return object.Pattern, cmp.Or(object.Types, object.Type)
		}
		return pattern, ""
	}
	given := slices.Clone(d.Ignore)
	for _, text := range d.IgnoredNames {
		pattern, types := old(text)
		given = append(given, irIgnore{Label: pattern, Types: types})
	}
	for _, text := range d.IgnoredTargets {
		pattern, types := old(text)
		given = append(given, irIgnore{Types: types, Target: pattern})
	}
	var rules []irIgnore
	for _, rule := range given {
		rules = appendNew(rules, irIgnore{Label: cmp.Or(rule.Label, "*"), Types: cmp.Or(rule.Types, "*"), Target: cmp.Or(rule.Target, "*")})
	}
	return rules
}

// addIgnore adds the policy's entry for a rule and returns its spelling, or "" if there is no safe one.
// An entry is safe if it covers none of the declared sets, which the policy would then refuse.
// It may cover one name more than the rule: "*.lab" becomes lab with all below it.
func (r *irReader) addIgnore(rule irIgnore) string {
	types, ok := rule.types()
	// The policy's list is for all of a zone's providers, so one view's rule could hide another's records.
	if !ok || rule.Target != "*" || r.zone.Horizon != "" {
		return ""
	}
	const wildcards = `*?[]{}\`
	first, rest, _ := strings.Cut(rule.Label, ".")
	isAny := func(pattern string) bool { return pattern == "*" || pattern == "**" }
	switch {
	case !strings.ContainsAny(rule.Label, wildcards):
		name, err := (&irRecord{Name: rule.Label}).fullName(r.zone.Name)
		if err != nil || r.declares(types, func(other record.Name) bool { return other == name }) {
			return ""
		}
		return r.addIgnoreEntry(zones.IgnoreEntry{Name: name, Types: types})
	case isAny(first) && types == nil && !strings.ContainsAny(rest, wildcards):
		name, err := (&irRecord{Name: rest}).fullName(r.zone.Name)
		if err != nil || name == r.zone.Name || r.declares(nil, func(other record.Name) bool { return other.Within(name) }) {
			return ""
		}
		r.zone.Ignore = append(r.zone.Ignore, name)
		return string(name)
	case isAny(rest) && !strings.ContainsAny(first, wildcards):
		label, err := record.ParseName(first)
		starts := func(other record.Name) bool { return strings.HasPrefix(string(other), string(label)+".") }
		if err != nil || starts(r.zone.Name) || r.declares(types, starts) {
			return ""
		}
		return r.addIgnoreEntry(zones.IgnoreEntry{Label: string(label), Types: types})
	}
	return ""
}

func (r *irReader) addIgnoreEntry(entry zones.IgnoreEntry) string {
	r.zone.IgnoreSets = append(r.zone.IgnoreSets, entry)
	return entry.String()
}

// declares reports whether an imported set has one of the names and one of the types. No types means all.
func (r *irReader) declares(types []record.Type, named func(record.Name) bool) bool {
	return slices.ContainsFunc(r.zone.Entries, func(entry Entry) bool {
		// To ignore an address type is to ignore an ALIAS too.
		aliased := entry.Type == record.ALIAS && slices.ContainsFunc(types, record.Type.IsAddress)
		return named(entry.Name) && (types == nil || aliased || slices.Contains(types, entry.Type))
	})
}

// types returns the rule's types, or nil for all. It reports false if the policy cannot name one of them.
func (rule irIgnore) types() ([]record.Type, bool) {
	if rule.Types == "*" {
		return nil, true
	}
	var types []record.Type
	for word := range strings.SplitSeq(rule.Types, ",") {
		typ := record.Type(strings.TrimSpace(word))
		if !typ.Known() {
			return nil, false
		}
		types = appendNew(types, typ)
	}
	slices.Sort(types)
	return types, true
}
