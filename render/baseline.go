package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// When a few objects change, a zone need not be rendered whole again. Each name is settled by itself, from the files' records
// there and the objects that ask for it. So it is enough to render a part: the changed objects, the names that they ask for,
// the other objects that ask for those names, the names that those ask for, and so on. The ordinary renderer does that, once
// for the older snapshot and once for the newer. What differs between the two is all that differs in the whole zone.
//
// For example, the Ingress a gets a new address. It asks for shop, which it shares with b, and b also asks for blog. The part
// is a, b, shop and blog.
//
// Where one name or object may bear on others, there is no part, and the zone is rendered whole.

// maxPart is the most names, and the most objects, that a part may have.
const maxPart = 200

// Baseline is what is kept of a zone that was rendered whole, so that later snapshots can be rendered in part. It is never modified.
type Baseline struct {
	zone     *zones.Zone
	provider string
	public   bool
	// sources has only what the zone reads, so that a baseline does not keep a whole old snapshot alive.
	sources Sources
	reads   *dependencies
	// asked has at least each name that an object asks for, with that object. It is sorted by name.
	asked []request
	// outward has at least each target outside the zone that a sourced record has.
	outward     map[record.Name]bool
	hasWildcard bool
}

// request says that an object asks for a name. Only the object's Ref counts, so it may be an older version.
type request struct {
	name   record.Name
	object *Object
}

// Part is some names of a zone, rendered from two snapshots.
type Part struct {
	// Names are sorted. Before and After have no other records, and no problems of other objects.
	Names         []record.Name
	Before, After *Desired
	// Reshaped is true if they differ in more than the IP addresses, TTLs and options of their sets.
	Reshaped bool
	// Next is the baseline for the newer snapshot.
	Next *Baseline
}

// VettedWithBaseline is Vetted. It also returns a baseline, or nil if some objects are not known, since those may ask for any name.
func VettedWithBaseline(zone *zones.Zone, provider string, public bool, sources Sources) (*Desired, *Baseline) {
	r := newRenderer(zone, provider, sources)
	r.notesRequests = true
	r.render()
	r.vet(public)
	if r.hasDoubts() {
		return r.Desired, nil
	}
	reads := dependenciesOf(zone)
	return r.Desired, &Baseline{
		zone: zone, provider: provider, public: public, sources: reads.needs.narrow(sources), reads: reads,
		asked: r.asked, outward: withOutwardTargets(nil, r.Desired), hasWildcard: hasWildcard(r.Desired),
	}
}

func (r *renderer) hasDoubts() bool {
	return len(r.incomplete) > 0 || len(r.doubts) > 0 || len(r.unknownPods) > 0
}

// noteRequests is given the candidates in the order of their names.
func (r *renderer) noteRequests(candidates []candidate) {
	if !r.notesRequests {
		return
	}
	r.asked = make([]request, len(candidates))
	for i := range candidates {
		r.asked[i] = request{name: candidates[i].key.Name, object: candidates[i].origin.Object}
	}
}

// Part renders all that differs under a newer snapshot, and the given names too. It returns nil if that takes the whole zone.
func (b *Baseline) Part(sources Sources, names []record.Name) *Part {
	objects, following, confined := b.reads.changes(b.sources, sources)
	if !confined {
		return nil
	}
	only := &selection{names: map[record.Name]bool{}, objects: map[zones.ObjectRef]bool{}}
	for _, ref := range objects {
		only.objects[inAnyCluster(ref)] = true
	}
	// The renderer adds the shared TXT sets whatever is selected, so they belong to every part.
	for _, name := range slices.Concat(names, following, b.zone.SharedNames()) {
		b.selectName(only, name)
	}
	var before, after *renderer
	for size := -1; size < only.size(); {
		if len(only.names) > maxPart || len(only.objects) > maxPart {
			return nil
		}
		size = only.size()
		before, after = b.render(only, b.sources), b.render(only, sources)
		for _, name := range slices.Concat(before.touchedNames(), after.touchedNames()) {
			b.selectName(only, name)
		}
	}
	if before.hasDoubts() || after.hasDoubts() {
		return nil
	}

	part := &Part{Names: slices.Sorted(maps.Keys(only.names)), Before: before.Desired, After: after.Desired}
	for _, name := range part.Names {
		if sameShape(name, part.Before, part.After) {
			continue
		}
		if !b.standsApart(name, part) {
			return nil
		}
		part.Reshaped = true
	}
	next := *b
	next.sources, next.asked, next.outward = b.reads.needs.narrow(sources), withRequests(b.asked, after.asked), withOutwardTargets(b.outward, part.After)
	part.Next = &next
	return part
}

func (b *Baseline) render(only *selection, sources Sources) *renderer {
	r := newRenderer(b.zone, b.provider, sources)
	r.only, r.notesRequests = only, true
	r.render()
	r.vet(b.public)
	return r
}

// touchedNames lists the names that the rendered objects ask for or keep.
func (r *renderer) touchedNames() []record.Name {
	names := slices.Collect(maps.Keys(r.unknown))
	for _, request := range r.asked {
		names = append(names, request.name)
	}
	return names
}

// selectName adds a name, and the objects that ask for it.
func (b *Baseline) selectName(only *selection, name record.Name) {
	if only.names[name] {
		return
	}
	only.names[name] = true
	for _, request := range requestsAt(b.asked, name) {
		only.objects[inAnyCluster(request.object.Ref)] = true
	}
}

func requestsAt(asked []request, name record.Name) []request {
	start, _ := slices.BinarySearchFunc(asked, name, func(r request, name record.Name) int { return cmp.Compare(r.name, name) })
	end := start
	for end < len(asked) && asked[end].name == name {
		end++
	}
	return asked[start:end]
}

// withRequests returns asked itself if it has all the others already.
func withRequests(asked, others []request) []request {
	added := slices.DeleteFunc(slices.Clone(others), func(other request) bool {
		return slices.ContainsFunc(requestsAt(asked, other.name), func(r request) bool { return r.object.Ref == other.object.Ref })
	})
	if len(added) == 0 {
		return asked
	}
	merged := make([]request, 0, len(asked)+len(added))
	for _, next := range added {
		at, _ := slices.BinarySearchFunc(asked, next.name, func(r request, name record.Name) int { return cmp.Compare(r.name, name) })
		merged, asked = append(append(merged, asked[:at]...), next), asked[at:]
	}
	return append(merged, asked...)
}

// sameShape reports whether a name is the same in two renderings, for all that the warnings about other names can tell.
func sameShape(name record.Name, before, after *Desired) bool {
	return slices.Equal(before.unknown[name], after.unknown[name]) && slices.EqualFunc(before.at(name), after.at(name), func(a, b Record) bool {
		return a.Type == b.Type && a.At == b.At && a.From == b.From && a.Rule == b.Rule && (isIP(a.Type) || a.SameValues(b.Set))
	})
}

// standsApart reports whether no warning ties a name to the sourced records outside the part. lint.Sourced has three that can:
// a record hides a wildcard, aliases form a loop, or a target outside the zone names a record when it is read as relative.
func (b *Baseline) standsApart(name record.Name, part *Part) bool {
	relative := record.Name(strings.TrimSuffix(string(name), "."+string(b.zone.Name)))
	if b.hasWildcard || name.IsWildcard() || b.outward[relative] {
		return false
	}
	return !slices.ContainsFunc(sourcedTargets(slices.Concat(part.Before.at(name), part.After.at(name))), func(target record.Name) bool {
		meant := target + "." + b.zone.Name
		return target.Within(b.zone.Name) || len(requestsAt(b.asked, meant)) > 0 || len(b.zone.RecordsAt(meant)) > 0
	})
}

// sourcedTargets returns the names that the sourced ones among the records point at.
func sourcedTargets(records []Record) (targets []record.Name) {
	for i := range records {
		rec := &records[i]
		if rec.From == "" || isIP(rec.Type) {
			continue
		}
		for _, value := range rec.Values {
			if target, ok := record.Target(rec.Type, value); ok {
				targets = append(targets, target)
			}
		}
	}
	return targets
}

// withOutwardTargets returns known itself if the sourced records have no other target outside their zone.
func withOutwardTargets(known map[record.Name]bool, desired *Desired) map[record.Name]bool {
	added := map[record.Name]bool{}
	for _, target := range sourcedTargets(desired.Records) {
		if !known[target] && !target.Within(desired.Zone.Name) {
			added[target] = true
		}
	}
	if len(added) == 0 {
		return known
	}
	maps.Copy(added, known)
	return added
}

func hasWildcard(desired *Desired) bool {
	return slices.ContainsFunc(desired.Zone.Records, func(rec *zones.Record) bool { return rec.Name.IsWildcard() }) ||
		slices.ContainsFunc(desired.Records, func(rec Record) bool { return rec.Name.IsWildcard() })
}
