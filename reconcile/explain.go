package reconcile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Explanation is all that bears on one name.
type Explanation struct {
	// Zone is "" if the name is in none of the policy's, and Grant and Team if it is granted to nobody.
	Name, Zone, Grant record.Name
	Team              string
	Strategy          zones.Strategy
	Ignored           bool
	Views             []NameView
	// Notes say in plain words why the name is missing, or does not answer as declared.
	Notes []string
	// Summary has the changes at the name, the problems that bear on it, and its team if those changes are held.
	Summary Summary
}

// NameView is a name at one provider.
type NameView struct {
	Provider string
	// Unread is true if what is live is not known.
	Unread  bool
	Desired []render.Record
	Live    []LiveSet
	Notes   []string
}

// LiveSet is a live record set and who owns it.
type LiveSet struct {
	*record.Set
	// Owner is what its mark says; "" if it has none.
	Owner string
	// Ours is true if this installation may change it, which in an exclusive zone takes no mark.
	Ours bool
}

// Reading is what a plan was made from. If Unread, Live is not known.
type Reading struct {
	Input
	Unread bool
}

// Explain picks out what bears on a name. The readings are those of its zone. The summary must cover
// them and, if a change at the name is held, every other target of its team.
func Explain(name record.Name, estate *zones.Estate, sources render.Sources, readings []Reading, all Summary) Explanation {
	e := Explanation{Name: name}
	if estate.Policy == nil {
		e.Notes, e.Summary.Problems = []string{"the policy cannot be used, so nothing is planned"}, all.Problems
		return e
	}
	e.Zone, _ = estate.Policy.ZoneOf(name)
	if team, grant := estate.Policy.Holder(name); grant != "" {
		e.Team, e.Grant = team, grant
	}
	if team := estate.Teams[e.Team]; team != nil {
		e.Strategy = team.Strategy
	}
	zone := estate.Zones[e.Zone]
	if zone == nil {
		e.notef("it is in none of the policy's zones; give the name in full, or add its zone to %s", estate.Policy.Path)
	} else {
		for _, reading := range readings {
			e.Views = append(e.Views, viewName(name, reading))
		}
		e.noteFiles(zone)
		e.noteObjects(zone, sources, sources.Cluster)
		for _, name := range sources.Clusters().Remote {
			e.noteObjects(zone, sources, sources.In(name))
		}
	}
	e.narrow(estate, all)
	return e
}

func (e *Explanation) notef(format string, args ...any) {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
}

func (e *Explanation) desired() bool {
	return slices.ContainsFunc(e.Views, func(v NameView) bool { return len(v.Desired) > 0 })
}

func (e *Explanation) narrow(estate *zones.Estate, all Summary) {
	for _, change := range all.Changes {
		if change.Name == e.Name {
			e.Summary.Changes = append(e.Summary.Changes, change)
		}
	}
	for _, team := range all.Teams {
		if slices.ContainsFunc(e.Summary.Changes, func(c Change) bool { return c.Team == team.Name && c.Hold != "" }) {
			e.Summary.Teams = append(e.Summary.Teams, team)
		}
	}
	team, held := estate.Teams[e.Team], len(e.Summary.Teams) > 0
	zone := estate.Zones[e.Zone]
	inFile, faulty := zone != nil && len(zone.RecordsAt(e.Name)) > 0, zone != nil && zone.Faulty[e.Name]
	for _, p := range all.Problems {
		var bears bool
		switch {
		case p.Name != "":
			bears = p.Name == e.Name
		case p.Code == record.CodeDeleteGuard: // the held changes speak for themselves
		case p.Team == "" && p.Zone != "":
			bears = p.Zone == e.Zone || held && p.Provider != ""
		case p.Team == "" || estate.Teams[p.Team] == nil: // a file that speaks for no team may be the one meant
			bears = p.Severity == record.Error && e.Zone != "" && !e.desired()
		case p.Team == e.Team && (p.Zone == "" || p.Zone == e.Zone):
			// An error in a record's text carries no name, so all the team's are shown where one is at fault.
			if p.Severity == record.Error {
				bears = team.Partial || faulty || !inFile && p.Code != record.CodeInvalid && p.Code != record.CodeDuplicate
			} else {
				bears = !inFile
			}
		}
		if bears {
			e.Summary.Problems = append(e.Summary.Problems, p)
		}
	}
}

func (e *Explanation) noteFiles(zone *zones.Zone) {
	records := zone.RecordsAt(e.Name)
	e.Ignored = zone.Ignores(e.Name)
	if !e.Ignored {
		for _, typ := range zone.IgnoredTypes(e.Name) {
			e.notef("the policy's ignore list covers its %s, so that is never written or deleted", typ)
		}
	}
	for _, team := range zone.Contributors(e.Name) {
		e.notef("%s may add values to its TXT", team)
	}
	for _, rec := range zone.ContributionsAt(e.Name) {
		e.notef("%s adds %.120q to its TXT (%s)", rec.Team, rec.ShownValues(), rec.At)
	}
	switch {
	case e.Ignored:
		e.notef("the policy's ignore list covers it, so it is never written or deleted")
		return
	case e.Name.Within(zone.MarkDomain()):
		e.notef("names under %s hold ownership marks, and no team may write there", zone.MarkDomain())
		return
	case e.Team == "":
		e.notef("it is granted to nobody; add it to a team's names in the policy")
		return
	case e.Strategy == zones.Disabled:
		e.notef("the strategy of %s is Disabled, so its names are neither planned nor touched", e.Team)
	case zone.Faulty[e.Name]:
		e.notef("a record at this name has an error, so that record is left out and nothing here is deleted")
	case len(records) == 0 && !e.desired() && !zone.Partial(e.Team):
		e.notef("no record of %s declares it", e.Team)
	}
	if zone.Partial(e.Team) {
		e.notef("the files of %s could not be read whole, so a record may be left out, and nothing of theirs is deleted", e.Team)
	}
	for _, rec := range records {
		if e.Strategy == zones.Disabled {
			e.notef("it is declared at %s", rec.At)
		} else if rec.From != nil && !e.desired() {
			e.notef("it follows %s (%s), which gives no usable address now", rec.From, rec.At)
		}
	}
}

// noteObjects accounts for each object that declares the name and is not the source of its value.
func (e *Explanation) noteObjects(zone *zones.Zone, sources render.Sources, cluster render.Cluster) {
	if e.Team == "" || e.Ignored {
		return
	}
	for _, kind := range slices.Sorted(maps.Keys(cluster)) {
		namespaces := cluster[kind].Namespaces
		for _, namespace := range slices.Sorted(maps.Keys(namespaces)) {
			for _, object := range namespaces[namespace] {
				used := func(v NameView) bool {
					return slices.ContainsFunc(v.Desired, func(r render.Record) bool { return r.Object == object })
				}
				if !cluster.Declares(object, e.Name) || slices.ContainsFunc(e.Views, used) {
					continue
				}
				if why := e.whyUnused(zone, sources, object); why != "" {
					e.notef("%s declares this host, but %s", object.Ref, why)
				}
			}
		}
	}
}

// pooled reports whether the name has its value from several objects together, of which one of the kind may be one.
func (e *Explanation) pooled(kind zones.Kind) bool {
	isPool := func(r render.Record) bool {
		return r.Pooled || render.Pools(kind) && r.Object != nil && r.Object.Ref.Kind == kind
	}
	return slices.ContainsFunc(e.Views, func(v NameView) bool { return slices.ContainsFunc(v.Desired, isPool) })
}

// whyUnused returns "" for an object that shares the name with the one that is given as its source.
func (e *Explanation) whyUnused(zone *zones.Zone, sources render.Sources, object *render.Object) string {
	if object.Ref.Kind == zones.Node && !zone.Members[e.Team].Nodes {
		return e.Team + " may not read Nodes"
	}
	if namespace := object.Ref.Namespace; namespace != "" && !zone.Members[e.Team].ReadsIn(sources.Clusters(), object.Ref.Cluster, namespace) {
		return fmt.Sprintf("%s may not read the namespace %s", e.Team, namespace)
	}
	for _, rec := range zone.RecordsAt(e.Name) {
		if !object.Ref.Kind.HoldsRecords() && len(rec.Providers) == 0 && (rec.Type == "" || rec.Type.IsAddress()) && !slices.Contains(rec.From.Objects(), object.Ref) {
			return fmt.Sprintf("the record at %s comes first", rec.At)
		}
	}
	var misses []string
	for _, rule := range zone.Rules {
		if rule.Team != e.Team || rule.Kind != object.Ref.Kind {
			continue
		}
		switch miss := sources.Miss(rule, object); {
		case miss != "":
			misses = append(misses, fmt.Sprintf("%s %s", rule.At, miss))
		case e.pooled(rule.Kind):
			return ""
		default:
			return fmt.Sprintf("gives it no value now, although the rule at %s selects it", rule.At)
		}
	}
	if len(misses) == 0 {
		return fmt.Sprintf("%s has no discovery rule for %s objects in %s", e.Team, object.Ref.Kind, zone.Name)
	}
	return "no rule selects it: " + strings.Join(misses, "; ")
}

func viewName(name record.Name, in Reading) NameView {
	zone := in.Desired.Zone
	v := NameView{Provider: in.Desired.Provider, Unread: in.Unread}
	served := servedPart(in.Desired, &in.Limits, in.Live)
	for _, want := range in.Desired.Records {
		switch {
		case want.Name != name:
		case wants(served, want.Key()):
			v.Desired = append(v.Desired, want)
		default:
			v.Notes = append(v.Notes, fmt.Sprintf("%s cannot serve the %s from %s, and leaves it to public DNS", v.Provider, want.Type, want.At))
		}
	}
	elsewhere := in.Limits.Overlay && inOtherZone(zone, v.Provider, name)
	for _, rec := range zone.RecordsAt(name) {
		if len(v.Desired) == 0 && !rec.Providers.Has(v.Provider) {
			v.Notes = append(v.Notes, fmt.Sprintf("the record at %s is only for %s", rec.At, strings.Join(rec.Providers, ", ")))
		}
	}
	registry, considered := newRegistry(in.Owner, zone.Setting, zone.OwnershipAt(v.Provider), in.Live, &in.Limits)
	for i := range in.Live {
		if set := &in.Live[i]; set.Name == name {
			c := registry.claimOn(set.Key())
			v.Live = append(v.Live, LiveSet{set, c.owner, !elsewhere && registry.owns(set, c) && slices.Contains(considered, set)})
		}
	}
	slices.SortFunc(v.Live, func(a, b LiveSet) int { return a.Key().Compare(b.Key()) })

	wanted := make([]record.Set, len(served.Records))
	for i, want := range served.Records {
		wanted[i] = *want.Set
	}
	now, declared := answeredElsewhere(name, zone.Name, in.Live), answeredElsewhere(name, zone.Name, slices.Concat(in.Live, wanted))
	if now != "" {
		v.Notes = append(v.Notes, now)
	}
	if declared != "" && declared != now {
		v.Notes = append(v.Notes, "as declared, "+declared)
	}
	return v
}

// answeredElsewhere names the delegation, DNAME or wildcard that answers for the name, if any does.
func answeredElsewhere(name, zone record.Name, sets []record.Set) string {
	var cut *record.Set
	// encloser is the longest existing name at or above it: only a wildcard right below that counts (RFC 4592).
	encloser := zone
	for i := range sets {
		set := &sets[i]
		redirects := set.Type == record.DNAME || set.Type == record.NS && set.Name != zone
		if redirects && name.Below(set.Name) && (cut == nil || cut.Name.Below(set.Name)) {
			cut = set
		}
		for above := name; above.Below(encloser); above = above.Parent() {
			if set.Name.Within(above) {
				encloser = above
			}
		}
	}
	switch {
	case cut != nil && cut.Type == record.NS:
		return fmt.Sprintf("%s is delegated to %s, so this zone does not answer for the name", cut.Name, strings.Join(cut.Values, ", "))
	case cut != nil:
		return fmt.Sprintf("the DNAME at %s sends the name on to %s", cut.Name, strings.Join(cut.Values, ", "))
	case encloser != name && slices.ContainsFunc(sets, func(set record.Set) bool { return set.Name == "*."+encloser }):
		return fmt.Sprintf("the wildcard *.%s answers for it", encloser)
	case encloser == name:
		return hiddenFromWildcard(name, zone, sets)
	}
	return ""
}

// hiddenFromWildcard says why a name that exists gets no address from a wildcard above it. It returns "" if there is
// no such wildcard, or the name needs none.
func hiddenFromWildcard(name, zone record.Name, sets []record.Set) string {
	var wildcard, cause *record.Set
	for i := range sets {
		set := &sets[i]
		if set.Name == name && (set.Type.IsAddress() || set.Type == record.NS) {
			return ""
		}
		covers := set.Name.IsWildcard() && set.Type.IsAddress() && name.Below(set.Name.Parent())
		if covers && (wildcard == nil || len(set.Name) > len(wildcard.Name)) {
			wildcard = set
		}
		if set.Name.Within(name) && (cause == nil || set.Key().Compare(cause.Key()) < 0) {
			cause = set
		}
	}
	// A name such as _dmarc is no host, and needs no address.
	if wildcard == nil || cause == nil || strings.Contains(name.Relative(zone), "_") {
		return ""
	}
	return fmt.Sprintf("the wildcard %s does not answer for it, because %s makes the name exist; to resolve, it needs an address record of its own",
		wildcard.Name, cause.Key())
}
