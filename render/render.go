// Package render turns a zone's files, a cluster snapshot and the WAN IP into the record sets that
// should be live at one provider. It is pure. What it cannot know it reports as unknown, never as absent.
package render

import (
	"errors"
	"net/netip"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Record is a record set that should be live.
type Record struct {
	*record.Set
	// Team is the team that the set's name is granted to.
	Team string
	// At is the record or the discovery rule that asks for it.
	At record.Position
	// From names the live source of its values, such as wan or service/team-a/api; "" if they are static.
	From string
	// Object is the cluster object that it comes from, if any.
	Object *Object
	// Rule is the rule that discovered it, or nil if a file declares it.
	Rule  *zones.Rule
	Adopt bool
	// Pooled is true if its addresses are those of several sources or objects. Object is then the first of them.
	Pooled bool
	// Partial is true if one of those is not known, so that it may lack addresses. See Desired.WithLiveAddresses.
	Partial bool
	// Shares is set for a TXT to which contributors add values. Team and At are then a contributor's if the holder has none.
	Shares *Shares
}

// Desired is one zone as it should be at one provider.
type Desired struct {
	Zone     *zones.Zone
	Provider string
	// Records are sorted by name and type, one for each.
	Records []Record
	// Problems are those of rendering; the Zone has its own.
	Problems []record.Problem
	// Waiting lists the objects that have no address yet.
	Waiting []zones.ObjectRef

	// unknown has the types at each name whose source is not known; "" stands for any address type.
	unknown map[record.Name][]record.Type
	// unknownPods has the hosts of headless Services whose pods are not known. Each pod may have a name just below.
	unknownPods []record.Name
	// discovering lists the kinds of each team's rules, and incomplete those whose objects are not all known.
	discovering, incomplete map[string][]zones.Kind
}

// Zone renders a zone for one of its providers. Disabled teams get no records.
func Zone(zone *zones.Zone, provider string, sources Sources) *Desired {
	r := newRenderer(zone, provider, sources)
	r.render()
	return r.Desired
}

func (r *renderer) render() {
	records := r.only.recordsOf(r.Zone)
	r.Records = make([]Record, 0, len(records))
	sorted := true
	for _, rec := range records {
		switch {
		case !r.publishes(rec.Team, rec.Providers):
		case rec.From == nil:
			r.Records = append(r.Records, Record{Set: &rec.Set, Team: rec.Team, At: rec.At, Adopt: rec.Adopt})
		default:
			r.follow(rec)
			sorted = false
		}
	}
	declared := len(r.Records)
	r.discover()
	if !sorted || len(r.Records) > declared {
		slices.SortFunc(r.Records, func(a, b Record) int { return a.Key().Compare(b.Key()) })
	}
	r.addContributions()
	// The controller keeps the records of every target, and one discovered record may have doubled their array.
	if cap(r.Records) > len(records) && cap(r.Records)-len(r.Records) > len(r.Records)/4 {
		r.Records = slices.Clone(r.Records)
	}
}

// Keeps reports whether a team's live set must stay although Records lacks it, because what would
// have asked for it is unsound or unknown.
func (d *Desired) Keeps(team string, key record.Key) bool {
	// The set that an unknown one would replace stays too, or the name would be left with no address.
	standsFor := func(unknown record.Type) bool {
		if unknown.IsAddress() && unknown != key.Type {
			return key.Type.IsAddress() && !d.hasAddress(key.Name)
		}
		return unknown == key.Type || key.Type.IsAddress() && (unknown == "" || unknown.Clashes(key.Type))
	}
	return d.Zone.Faulty[key.Name] || d.mayBePod(key) || d.mayBeContributed(key) || d.Unsure(team, key) || slices.ContainsFunc(d.unknown[key.Name], standsFor)
}

// mayBePod reports whether a pod that is not known could have published such a set.
func (d *Desired) mayBePod(key record.Key) bool {
	host := key.Name.Parent()
	return isIP(key.Type) && slices.Contains(d.unknownPods, host) && d.Zone.Holder(key.Name) == d.Zone.Holder(host) && d.inFile(key) == nil
}

// hasAddress reports whether Records has an address of any type for the name.
func (d *Desired) hasAddress(name record.Name) bool {
	return slices.ContainsFunc(d.at(name), func(rec Record) bool { return rec.Type.IsAddress() })
}

// at returns the Records of one name.
func (d *Desired) at(name record.Name) []Record {
	start, _ := slices.BinarySearchFunc(d.Records, record.Key{Name: name}, func(r Record, key record.Key) int { return r.Key().Compare(key) })
	end := start
	for end < len(d.Records) && d.Records[end].Name == name {
		end++
	}
	return d.Records[start:end]
}

func isIP(typ record.Type) bool { return typ == record.A || typ == record.AAAA }

// Unsure reports whether the team might want such a set in a file or an object that could not be read.
func (d *Desired) Unsure(team string, key record.Key) bool {
	if d.Zone.Partial(team) {
		return true
	}
	if !anyPublishes(d.incomplete[team], key) || d.inFile(key) != nil {
		return false
	}
	return !slices.ContainsFunc(d.Zone.RecordsAt(key.Name), func(rec *zones.Record) bool {
		return !key.Type.IsAddress() && rec.Type == record.CNAME && rec.Clashes(&record.Set{Type: key.Type}) && rec.Providers.Has(d.Provider)
	})
}

// inFile returns a file's record that takes the place of a discovered set with this key. That is a record
// of the same type or, if both are addresses, of any type, except that A and AAAA stand side by side.
// A key with no type stands for an address.
func (d *Desired) inFile(key record.Key) *zones.Record {
	isAddress := func(typ record.Type) bool { return typ == "" || typ.IsAddress() }
	for _, rec := range d.Zone.RecordsAt(key.Name) {
		if rec.Providers.Has(d.Provider) && (rec.Type == key.Type || isAddress(rec.Type) && isAddress(key.Type) && (!isIP(rec.Type) || !isIP(key.Type))) {
			return rec
		}
	}
	return nil
}

// Discoverable reports whether one of the team's rules could have published such a set.
func (d *Desired) Discoverable(team string, key record.Key) bool {
	return anyPublishes(d.discovering[team], key)
}

// Transient reports whether such a set is the answer to one of the team's Challenges, so that its
// deletion is routine. An exclusive zone has no marks to tell such a set from one made by hand, so
// nothing there is transient.
func (d *Desired) Transient(team string, key record.Key) bool {
	return d.Zone.OwnershipAt(d.Provider) == zones.Shared && slices.Contains(d.discovering[team], zones.Challenge) && zones.Challenge.Publishes(key)
}

func anyPublishes(kinds []zones.Kind, key record.Key) bool {
	return slices.ContainsFunc(kinds, func(kind zones.Kind) bool { return kind.Publishes(key) })
}

func noteKind(kinds map[string][]zones.Kind, rule *zones.Rule) {
	if !slices.Contains(kinds[rule.Team], rule.Kind) {
		kinds[rule.Team] = append(kinds[rule.Team], rule.Kind)
	}
}

type renderer struct {
	*Desired
	sources Sources
	// aliased has the files' records that follow a source and have turned out to be a CNAME.
	aliased map[record.Name]*zones.Record
	// doubts has each rule that could not be run in one of its clusters.
	doubts []doubt

	// only is nil unless a Part is rendered. asked is filled only if notesRequests is true.
	only          *selection
	notesRequests bool
	asked         []request
}

func newRenderer(zone *zones.Zone, provider string, sources Sources) *renderer {
	return &renderer{sources: sources, aliased: map[record.Name]*zones.Record{}, Desired: &Desired{
		Zone: zone, Provider: provider,
		unknown: map[record.Name][]record.Type{}, incomplete: map[string][]zones.Kind{}, discovering: map[string][]zones.Kind{},
	}}
}

func (r *renderer) publishes(team string, horizon zones.Horizon) bool {
	return horizon.Has(r.Provider) && r.Zone.Members[team].Strategy != zones.Disabled
}

// report adds a problem about the record that origin describes.
func (r *renderer) report(origin Record, name record.Name, problem record.Problem) {
	problem.Team, problem.Zone, problem.Name = origin.Team, r.Zone.Name, name
	if origin.Object != nil {
		problem.Object = origin.Object.Ref.String()
	}
	r.Problems = append(r.Problems, problem)
}

// keep notes that the live sets of the key must stay as they are. See Desired.Keeps.
func (r *renderer) keep(key record.Key) { r.unknown[key.Name] = append(r.unknown[key.Name], key.Type) }

// keepAndWarn keeps a set because its source is not known, and says so.
func (r *renderer) keepAndWarn(origin Record, key record.Key, cause error) {
	r.keepUnknown(origin, key, "is left as it is", cause)
}

// keepUnknown keeps a set, and warns "NAME OUTCOME: CAUSE". An example of an outcome is "is left as it is".
func (r *renderer) keepUnknown(origin Record, key record.Key, outcome string, cause error) {
	r.keep(key)
	if errors.Is(cause, errNoAddress) && origin.Object != nil {
		r.Waiting = append(r.Waiting, origin.Object.Ref)
	}
	r.report(origin, key.Name, record.Warnf(record.CodeSourceUnknown, origin.At, "%s %s: %v", key.Name, outcome, cause))
}

func (r *renderer) follow(rec *zones.Record) {
	origin := Record{Team: rec.Team, At: rec.At, From: rec.From.String(), Adopt: rec.Adopt}
	if !r.mayRead(origin, rec.Name, rec.From.Objects()) {
		r.keep(rec.Key())
		return
	}
	var sets []record.Set
	var err error
	if members := rec.From.Members(); len(members) > 1 {
		sets = r.followAll(&origin, rec, members)
	} else {
		origin.Object, sets, err = r.followOne(rec, &members[0])
	}
	if err != nil {
		r.keepAndWarn(origin, rec.Key(), err)
	}
	if len(sets) == 0 {
		return
	}
	for i := range sets {
		sets[i].Options = rec.Options
	}
	if other := r.clash(sets, rec); other != nil {
		r.keep(rec.Key())
		r.report(origin, rec.Name, record.Errorf(record.CodeConflict, rec.At,
			"%s has only a host name, which takes a %s, and that cannot stand beside %s (%s)", origin.From, sets[0].Type, other.Key(), other.At))
		return
	}
	if sets[0].Type == record.CNAME {
		r.aliased[rec.Name] = rec
	}
	r.add(origin, sets)
}

// followOne returns the sets that one source gives to a record, and its object if there is just one.
func (r *renderer) followOne(rec *zones.Record, source *zones.Source) (*Object, []record.Set, error) {
	object, address, err := r.addressOf(rec.Team, source, rec.Type == record.CNAME || rec.Type == record.ALIAS)
	if err != nil {
		return object, nil, err
	}
	sets, err := r.setsFor(rec.Key(), rec.TTL, address)
	return object, sets, err
}

func (r *renderer) addressOf(team string, source *zones.Source, preferHost bool) (*Object, *zones.Address, error) {
	switch wan := r.sources.WAN.V6; {
	case source.WAN && source.Suffix.IsGiven() && wan.IsValid():
		return nil, &zones.Address{IPs: []netip.Addr{source.Suffix.In(wan)}}, nil
	case source.WAN:
		return nil, &zones.Address{WAN: true}, nil
	}
	object, address, err := r.viewOf(team, source.Object.Cluster).resolve(source, preferHost)
	return object, address, inCluster(source.Object.Cluster, err)
}

// clash returns a declared record, other than self, that the sets cannot stand beside.
func (r *renderer) clash(sets []record.Set, self *zones.Record) *zones.Record {
	for _, other := range r.Zone.RecordsAt(sets[0].Name) {
		if other != self && other.Providers.Has(r.Provider) && other.Type != "" && other.Clashes(&sets[0]) {
			return other
		}
	}
	return nil
}

// aliasClash returns the file's record at the set's name that has turned out to be a CNAME, if the set cannot stand beside that.
func (r *renderer) aliasClash(set *record.Set) *zones.Record {
	rec := r.aliased[set.Name]
	if rec == nil || set.Type != record.CNAME && !set.Clashes(&record.Set{Type: record.CNAME, Options: rec.Options}) {
		return nil
	}
	return rec
}

func (r *renderer) add(origin Record, sets []record.Set) {
	sets = r.withinLimits(origin, r.withoutIgnored(origin, sets))
	for i := range sets {
		origin.Set = &sets[i]
		r.Records = append(r.Records, origin)
	}
}
