package render

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/lint"
	"github.com/zonegate/zonegate/zones/record"
)

// Vetted is Zone with a check of the values that come from a cluster or the WAN, which no pull request showed.
// They get the warnings that the files' values get. If the provider is public, an address at which nobody on the
// internet can be reached is taken as unknown, so that it never replaces a good one.
func Vetted(zone *zones.Zone, provider string, public bool, sources Sources) *Desired {
	r := newRenderer(zone, provider, sources)
	r.render()
	r.vet(public)
	return r.Desired
}

func (r *renderer) vet(public bool) {
	if public {
		r.withholdUnusable()
	}
	r.lintSourced(public)
}

// unusableKind says why an address can never be right on the internet, or "".
func unusableKind(addr netip.Addr) string {
	addr = addr.Unmap()
	switch {
	case addr.IsLoopback():
		return "loopback"
	case addr.IsUnspecified():
		return "unspecified"
	case addr.IsMulticast():
		return "multicast"
	case addr.IsLinkLocalUnicast():
		return "link-local"
	case !addr.IsGlobalUnicast():
		return "broadcast"
	}
	return ""
}

// withheld is a set from which unusable addresses were taken.
type withheld struct {
	Record
	// addresses has each of them with its kind.
	addresses []string
}

// withholdUnusable takes the unusable addresses out of the sourced sets. Where none is left, the live set is kept.
func (r *renderer) withholdUnusable() {
	var found []withheld
	for i := range r.Records {
		rec := &r.Records[i]
		if rec.From == "" || !isIP(rec.Type) {
			continue
		}
		var usable, unusable []string
		for _, value := range rec.Values {
			addr, _ := netip.ParseAddr(value) // the value is canonical
			if kind := unusableKind(addr); kind != "" && !r.isRuleTarget(*rec, addr) {
				unusable = append(unusable, value+" ("+kind+")")
			} else {
				usable = append(usable, value)
			}
		}
		if len(unusable) > 0 {
			rec.Values, rec.Partial = usable, rec.Partial || rec.Pooled
			found = append(found, withheld{Record: *rec, addresses: unusable})
		}
	}
	if len(found) == 0 {
		return
	}
	r.Records = slices.DeleteFunc(r.Records, func(rec Record) bool { return rec.From != "" && len(rec.Values) == 0 })
	for _, w := range found {
		r.reportWithheld(w)
	}
}

// isRuleTarget reports whether the address is written in the rule that discovered the record, where it was reviewed.
func (r *renderer) isRuleTarget(rec Record, addr netip.Addr) bool {
	return rec.Rule != nil && rec.Rule.Target != nil && slices.Contains(rec.Rule.Target.IPs, addr)
}

// reportWithheld counts a name that is left with no address as one whose source is unknown, so that its team is
// Pending. If the name has other addresses, it is a warning like any other.
func (r *renderer) reportWithheld(w withheld) {
	outcome := "is published without that"
	if len(w.Values) == 0 {
		r.keep(w.Key())
		outcome = "is left as it is"
	}
	code := record.CodeUnusableAddress
	if !r.hasAddress(w.Name) {
		code = record.CodeSourceUnknown
	}
	if slices.Contains(r.asDeclared(w.Record).Silence, code) {
		return
	}
	problem := record.Warnf(code, w.At, "%s gives the address %s, which is never right at the public provider %s, so %s %s; mend the source, or write the address in the file",
		w.From, strings.Join(w.addresses, ", "), r.Provider, w.Key(), outcome)
	problem.Cause = record.CauseUnusableAddress
	r.report(w.Record, w.Name, problem)
}

// followed returns the file's record that gave a sourced record, or nil if a rule discovered it.
func (d *Desired) followed(sourced Record) *zones.Record {
	for _, rec := range d.Zone.RecordsAt(sourced.Name) {
		if rec.From != nil && rec.At == sourced.At && rec.Providers.Has(d.Provider) && (rec.Type == sourced.Type || rec.From.String() == sourced.From) {
			return rec
		}
	}
	return nil
}

// asDeclared returns a sourced record as a file would have it, with its values written out.
func (d *Desired) asDeclared(sourced Record) *zones.Record {
	rec := &zones.Record{Set: *sourced.Set, Team: sourced.Team, At: sourced.At}
	if followed := d.followed(sourced); followed != nil {
		rec.From, rec.Silence = followed.From, followed.Silence
	} else {
		rec.Silence = sourced.Rule.Silence
	}
	return rec
}

func (r *renderer) lintSourced(public bool) {
	sourced := lint.Sourced{Zone: r.Zone, Provider: r.Provider, Public: public, Unknown: func(name record.Name) bool {
		return r.Keeps(r.Zone.Holder(name), record.Key{Name: name, Type: record.A})
	}}
	for _, rec := range r.Records {
		if rec.From != "" {
			sourced.Records = append(sourced.Records, r.asDeclared(rec))
		}
	}
	for _, problem := range sourced.Warnings() {
		origin := r.sourcedAt(problem.Name, problem.Position)
		origin.Team = problem.Team
		if origin.From != "" {
			problem.Message = origin.From + ": " + problem.Message
		}
		r.report(origin, problem.Name, problem)
	}
}

// sourcedAt returns a sourced record of the name that the place in a file asks for, or the zero Record.
func (d *Desired) sourcedAt(name record.Name, at record.Position) Record {
	for _, rec := range d.at(name) {
		if rec.At == at && rec.From != "" {
			return rec
		}
	}
	return Record{}
}
