package lint

import (
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Live returns what is known of a zone at a provider, or nil.
type Live func(zone record.Name, provider string) *Listing

// Listing is a live zone, and what its plan does to it, held or not.
type Listing struct {
	Sets []record.Set
	// Planned is true for each set that the plan writes, and false for each that it deletes.
	Planned map[record.Key]bool
}

// outlook is a zone as it will be after its plan.
type outlook struct {
	// withRecords has the names with a record, and existing adds all those above them.
	withRecords, existing, addresses, cuts, deleted map[record.Name]bool
	// existedBefore is existing as it is before the plan.
	existedBefore map[record.Name]bool
}

func newOutlook(zone record.Name, listing *Listing) *outlook {
	o := &outlook{
		withRecords:   map[record.Name]bool{},
		existing:      map[record.Name]bool{},
		addresses:     map[record.Name]bool{},
		existedBefore: map[record.Name]bool{},
		cuts:          map[record.Name]bool{},
		deleted:       map[record.Name]bool{},
	}
	add := func(key record.Key) {
		o.withRecords[key.Name] = true
		addWithParents(o.existing, key.Name)
		if key.Type.IsAddress() {
			o.addresses[key.Name] = true
		}
		if key.Type == record.DNAME || key.Type == record.NS && key.Name != zone {
			o.cuts[key.Name] = true
		}
	}
	for i := range listing.Sets {
		addWithParents(o.existedBefore, listing.Sets[i].Name)
		if _, planned := listing.Planned[listing.Sets[i].Key()]; !planned {
			add(listing.Sets[i].Key())
		}
	}
	for key, written := range listing.Planned {
		if written {
			add(key)
		} else {
			o.deleted[key.Name] = true
		}
	}
	return o
}

// answers reports whether the name has a record, falls under a wildcard, or is sent elsewhere.
func (o *outlook) answers(name record.Name) bool {
	enclosed := o.existing[name]
	for above := name.Parent(); above != ""; above = above.Parent() {
		if o.cuts[above] || !enclosed && o.withRecords["*."+above] {
			return true
		}
		enclosed = enclosed || o.existing[above]
	}
	return o.withRecords[name]
}

// outlooks builds each outlook when it is first asked for.
type outlooks struct {
	live  Live
	built map[place]*outlook
}

type place struct {
	zone     record.Name
	provider string
}

func newOutlooks(live Live) *outlooks { return &outlooks{live: live, built: map[place]*outlook{}} }

func (s *outlooks) of(zone record.Name, provider string) *outlook {
	o, asked := s.built[place{zone, provider}]
	if !asked && s.live != nil {
		if listing := s.live(zone, provider); listing != nil {
			o = newOutlook(zone, listing)
		}
		s.built[place{zone, provider}] = o
	}
	return o
}

// mayHide reports whether a zone may have sets that neither the files nor a listing show, at one of the providers.
func (s *outlooks) mayHide(zone *zones.Zone, providers []string) bool {
	return slices.ContainsFunc(providers, func(provider string) bool {
		return zone.OwnershipAt(provider) == zones.Shared && s.of(zone.Name, provider) == nil
	})
}
