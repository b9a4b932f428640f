package render

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// selection is what a renderer looks at when it renders a Part. A nil selection is the whole zone.
type selection struct {
	names map[record.Name]bool
	// objects have no cluster, and stand for the object of that name in each.
	objects map[zones.ObjectRef]bool
}

// inAnyCluster drops the cluster, which the files and the objects may spell differently.
func inAnyCluster(ref zones.ObjectRef) zones.ObjectRef {
	ref.Cluster = zones.Home
	return ref
}

func (s *selection) size() int { return len(s.names) + len(s.objects) }

// recordsOf returns the files' records at the selected names, sorted.
func (s *selection) recordsOf(zone *zones.Zone) (records []*zones.Record) {
	if s == nil {
		return zone.Records
	}
	for _, name := range slices.Sorted(maps.Keys(s.names)) {
		records = append(records, zone.RecordsAt(name)...)
	}
	return records
}

// among returns the selected ones of all the objects of a kind, in the same form.
func (s *selection) among(kind zones.Kind, all map[string][]*Object) map[string][]*Object {
	if s == nil {
		return all
	}
	selected := map[string][]*Object{}
	for ref := range s.objects {
		if object := objectNamed(all[ref.Namespace], ref.Name); object != nil && ref.Kind == kind {
			selected[ref.Namespace] = append(selected[ref.Namespace], object)
		}
	}
	for _, objects := range selected {
		slices.SortFunc(objects, func(a, b *Object) int { return cmp.Compare(a.Ref.Name, b.Ref.Name) })
	}
	return selected
}

// dependencies says what in a zone depends on which source.
type dependencies struct {
	needs Needs
	// followers has the names of the files' records that follow each object, and wanFollowers those that follow the WAN IP.
	followers    map[zones.ObjectRef][]record.Name
	wanFollowers []record.Name
	// Any number of names may depend on the rules' targets, on any object of a consulted kind and, if there is a rule, on the WAN IP.
	ruleTargets map[zones.ObjectRef]bool
	consulted   map[zones.Kind]bool
	hasRules    bool
}

func dependenciesOf(zone *zones.Zone) *dependencies {
	d := &dependencies{
		followers: map[zones.ObjectRef][]record.Name{}, ruleTargets: map[zones.ObjectRef]bool{}, consulted: map[zones.Kind]bool{},
		hasRules: len(zone.Rules) > 0,
	}
	d.needs.Add(zone)
	for _, rec := range zone.Records {
		for _, member := range rec.From.Members() {
			if member.WAN {
				d.wanFollowers = append(d.wanFollowers, rec.Name)
			} else {
				followed := asFollowed(member.Object)
				d.followers[followed] = append(d.followers[followed], rec.Name)
			}
		}
	}
	for _, rule := range zone.Rules {
		for _, ref := range rule.TargetFrom.Objects() {
			d.ruleTargets[asFollowed(ref)] = true
		}
	}
	for _, s := range d.needs.scopes {
		for _, kind := range slices.Concat(s.kind.Consults(), s.kind.Helpers()) {
			d.consulted[kind] = true
		}
	}
	return d
}

// asFollowed is the same for a source and for each object that it may read. All Nodes are one, as a source may choose them by label.
func asFollowed(ref zones.ObjectRef) zones.ObjectRef {
	if ref.Kind == zones.Node {
		return zones.ObjectRef{Kind: zones.Node}
	}
	return inAnyCluster(ref)
}

// changes returns the objects that differ between two snapshots, and the names of the files' records that follow those or a
// changed WAN IP. confined is false if more may depend on them.
func (d *dependencies) changes(before, after Sources) (objects []zones.ObjectRef, names []record.Name, confined bool) {
	objects, known := d.needs.changedObjects(before, after)
	if !known || before.WAN != after.WAN && d.hasRules {
		return nil, nil, false
	}
	if before.WAN != after.WAN {
		names = slices.Clone(d.wanFollowers)
	}
	for _, ref := range objects {
		if d.consulted[ref.Kind] || d.ruleTargets[asFollowed(ref)] {
			return nil, nil, false
		}
		names = append(names, d.followers[asFollowed(ref)]...)
	}
	return objects, names, true
}
