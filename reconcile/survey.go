package reconcile

import (
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/externaldns"
	"github.com/zonegate/zonegate/zones/record"
)

// Survey says of each set at one target whose it is and what asks for it, by the same rules as Step.
type Survey struct {
	Target
	// Owner names this installation.
	Owner  string
	Zone   *zones.Zone
	Limits provider.Limits
	// Live lists the zone's own sets, ignored ones too. It lacks marks, pins, markers and the sets that Key.Reserved names.
	Live []*record.Set
	// Problems are those of rendering.
	Problems []record.Problem

	planner *planner
	byName  map[record.Name][]*record.Set
}

// SurveyedSet is what a Survey knows of one name and type.
type SurveyedSet struct {
	// Live is nil if the set is absent.
	Live *record.Set
	// Want is the desired set, or nil. Stored is that set as the provider would store it.
	Want   *render.Record
	Stored *record.Set
	// Declared is the file's record for the set, or nil. There is one without Want if its source is not known, its team
	// is Disabled, or an overlay skips it.
	Declared *zones.Record
	// Unknown is true if Want is nil, and something that could not be read or run may ask for the set.
	Unknown bool
	// Discoverable is true if one of its team's rules could have published it.
	Discoverable bool
	// Ignored is true if the policy ignores the set, or leaves it to another zone.
	Ignored bool
	// Pinned is true if a pin holds at its name.
	Pinned bool
	Ours   bool
	// Owner is the owner that a mark or a marker names, or "". Doubtful is true if that marker may be for another set.
	Owner    string
	Doubtful bool
}

// TakeSurvey is pure, as Step is. It needs a listing, so in.ReadErr must be nil.
func TakeSurvey(in StepInput) *Survey {
	p := newPlanner(in, render.Vetted(in.Zone, in.Provider, in.Limits.Public, in.Sources))
	survey := &Survey{
		Target: p.plan.Target, Owner: in.Owner, Zone: in.Zone, Limits: in.Limits, Problems: p.plan.Problems,
		planner: p, byName: map[record.Name][]*record.Set{},
	}
	for i := range in.Live {
		set := &in.Live[i]
		_, isMarker := externaldns.Owner(set)
		isBookkeeping := isMarker || set.Name.Within(in.Zone.MarkDomain()) || set.Key().Reserved(in.Zone.Name)
		if set.Name.Within(in.Zone.Name) && !isBookkeeping && !survey.inOtherZone(set.Key()) {
			survey.Live = append(survey.Live, set)
			survey.byName[set.Name] = append(survey.byName[set.Name], set)
		}
	}
	return survey
}

// inOtherZone reports whether the provider would list such a set only because it cannot tell zones apart.
func (v *Survey) inOtherZone(key record.Key) bool {
	return v.planner.belongsElsewhere(key.Name) || v.planner.registry.mayBeOfChild(&record.Set{Name: key.Name, Type: key.Type})
}

// LiveAt returns the live sets of one name.
func (v *Survey) LiveAt(name record.Name) []*record.Set { return v.byName[name] }

// Describe describes one name and type, whether or not such a set is live.
func (v *Survey) Describe(key record.Key) SurveyedSet {
	p := v.planner
	item := SurveyedSet{
		Want:         findRecord(p.desired, key),
		Discoverable: p.desired.Discoverable(v.Zone.Holder(key.Name), key),
		Pinned:       p.pins.holds(key.Name, p.in.Now),
		Ignored:      v.Zone.Ignores(key.Name) || v.Zone.IgnoresSet(key) || v.inOtherZone(key),
	}
	if item.Want != nil {
		item.Stored = v.Limits.AsStored(item.Want.Set, v.LiveAt(key.Name))
	} else {
		item.Unknown = mayWant(p.desired, key)
	}
	for _, rec := range v.Zone.RecordsAt(key.Name) {
		// A record with no type takes that of its source's address, so it stands for any while the source is not known.
		standsForIt := rec.Type == key.Type || rec.Type == "" && key.Type.IsAddress() && (item.Want != nil || item.Unknown)
		if standsForIt && rec.Providers.Has(v.Provider) {
			item.Declared = rec
		}
	}
	for _, set := range v.LiveAt(key.Name) {
		if set.Type == key.Type {
			c := p.registry.claimOn(key)
			item.Live, item.Ours, item.Owner, item.Doubtful = set, p.registry.owns(set, c), c.owner, c.doubtful
		}
	}
	return item
}
