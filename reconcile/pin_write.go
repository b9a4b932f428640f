package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// maxPinText is the most that one string of a TXT value holds.
const maxPinText = 255

// defaultPinnedTTL is for a set that a pin creates at an empty name.
const defaultPinnedTTL = 300

// PinRequest asks for a name to be pinned at one target.
type PinRequest struct {
	Target
	Pin
	// Value is what the name is to answer, or nil to leave it as it is. A TTL of 0 keeps the live one.
	Value *record.Set
	// Owner marks a set that the pin creates at a name with no other owner, so that it goes again when the pin ends.
	Owner string
	// Setting is what the policy says of the zone, or nil if that is not known.
	Setting *zones.Setting
}

// Write pins the name, given a fresh listing, and returns the listing afterwards. The value is sent only when the pin has been
// read back, so that no listing shows the value without the pin. A value that cannot be written is found out before either
// is sent. If both are live already, it makes no call.
func (r PinRequest) Write(ctx context.Context, p provider.Provider, live []record.Set) ([]record.Set, error) {
	limits := p.Limits()
	if len(r.text()) > maxPinText {
		return nil, fmt.Errorf("the pin does not fit in one TXT string of %d bytes; give a shorter reason", maxPinText)
	}
	if _, err := r.valueChanges(live, &limits); err != nil {
		return nil, err
	}
	key := PinKey(r.Zone, r.Name)
	pin := record.NewSet(key.Name, key.Type, within(&limits, pinTTL), r.text())
	live, err := applyChanges(ctx, p, r.Target, live, r.changeTo(&pin, indexSets(live)[key]))
	if err != nil {
		return nil, err
	}
	changes, err := r.valueChanges(live, &limits)
	if err == nil {
		live, err = applyChanges(ctx, p, r.Target, live, changes)
	}
	if err != nil {
		return nil, fmt.Errorf("the name is pinned, but its value is not set: %w", err)
	}
	return live, nil
}

// Reverts reports whether the pinned value is known to be some installation's, which then undoes it when the pin ends.
func (r PinRequest) Reverts(live []record.Set, limits *provider.Limits) bool {
	return r.Value == nil || r.ownerOf(r.Value, live, limits) != ""
}

// Unpin removes the pin of a name, whether or not it can be read, and reports whether there was one.
func Unpin(ctx context.Context, p provider.Provider, target Target, name record.Name, live []record.Set) (found bool, err error) {
	_, set := findPins(target.Zone, live).of(name)
	if set == nil {
		return false, nil
	}
	_, err = applyChanges(ctx, p, target, live, []Change{{Target: target, Key: set.Key(), Action: Delete, Before: set}})
	return true, err
}

// changeTo returns the change, if any, that makes a live set, which may be nil, into the wanted one.
func (r PinRequest) changeTo(want, live *record.Set) []Change {
	change := Change{Target: r.Target, Key: want.Key(), Action: Update, Before: live, After: want}
	switch {
	case live.Same(want):
		return nil
	case live == nil:
		change.Action = Create
	}
	return []Change{change}
}

// valueChanges sets the value. Only an address makes way, and only for another address.
func (r PinRequest) valueChanges(live []record.Set, limits *provider.Limits) ([]Change, error) {
	if r.Value == nil {
		return nil, nil
	}
	var occupants []*record.Set
	for i := range live {
		if live[i].Name == r.Name {
			occupants = append(occupants, &live[i])
		}
	}
	want := r.storedValue(occupants, limits)
	if err := limits.Check(r.Zone, want); err != nil {
		return nil, fmt.Errorf("%s: the provider %w", want.Key(), err)
	}
	var replaced []Change
	for _, set := range occupants {
		inTheWay := set.Type != want.Type && (set.Clashes(want) || limits.RefusesTogether(set.Type, want.Type))
		switch {
		case set.Opaque && (inTheWay || set.Type == want.Type):
			return nil, fmt.Errorf("%s exists in a form that Zonegate cannot manage; pin the name with no value, and change it at the provider", set.Key())
		case inTheWay && (!set.Type.IsAddress() || !want.Type.IsAddress()):
			return nil, fmt.Errorf("%s cannot stand beside the %s there, and a pin replaces only an address by an address", want.Key(), set.Type)
		case inTheWay:
			replaced = append(replaced, Change{Target: r.Target, Key: set.Key(), Action: Delete, Before: set, inTheWay: true})
		}
	}
	changes := r.changeTo(want, findSet(live, want.Key()))
	if len(changes) > 0 && changes[0].Action == Create {
		changes[0].mark = r.markFor(want, replaced, live, limits)
	}
	changes = append(changes, replaced...)
	for _, change := range changes {
		if change.Before != nil && r.ownerOf(change.Before, live, limits) == "" && r.ownerOf(want, live, limits) != "" {
			return nil, fmt.Errorf("%s is not Zonegate's, but this %s would be, so the name would have neither once the pin ends; "+
				"have the policy ignore the name, or declare it", change.Key, want.Type)
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return a.Key.Compare(b.Key) })
	return changes, nil
}

// storedValue gives the value the TTL of the set that it takes the place of, unless it has its own.
func (r PinRequest) storedValue(occupants []*record.Set, limits *provider.Limits) *record.Set {
	want := *r.Value
	for _, set := range occupants {
		if r.Value.TTL == 0 && (set.Type == want.Type || set.Type.Clashes(want.Type)) {
			want.TTL, want.AutoTTL = set.TTL, set.AutoTTL
		}
	}
	want.TTL = cmp.Or(want.TTL, within(limits, defaultPinnedTTL))
	return limits.AsStored(&want, occupants)
}

// markFor returns the edit, if any, that gives a created set to the owner of what it replaces. What replaces a foreign set
// gets no mark: it would be deleted when the pin ends, and nothing would bring the foreign set back.
func (r PinRequest) markFor(want *record.Set, replaced []Change, live []record.Set, limits *provider.Limits) provider.Edit {
	owner := r.Owner
	for i, change := range replaced {
		former := r.ownerOf(change.Before, live, limits)
		if former == "" || i > 0 && former != owner {
			return provider.Edit{}
		}
		owner = former
	}
	mark := record.NewSet(markName(want.Key(), markDomain(r.Zone)), record.TXT, within(limits, markTTL), markText(owner, want.Key()))
	if findSet(live, mark.Key()) != nil {
		return provider.Edit{}
	}
	return provider.Edit{After: &mark}
}

// ownerOf returns the owner that a set's mark names, or r.Owner if the policy makes the set ours without one, or else "".
func (r PinRequest) ownerOf(set *record.Set, live []record.Set, limits *provider.Limits) string {
	key := set.Key()
	if mark := findSet(live, record.Key{Name: markName(key, markDomain(r.Zone)), Type: record.TXT}); mark != nil {
		if owner, marked, ok := parseMark(mark); ok && marked == key {
			return owner
		}
	}
	if r.Setting == nil {
		return ""
	}
	registry, _ := newRegistry(r.Owner, r.Setting, r.Setting.OwnershipAt(r.Provider), live, limits)
	if registry.owns(set, registry.claimOn(key)) {
		return r.Owner
	}
	return ""
}

// findSet returns nil if the listing has no such set.
func findSet(live []record.Set, key record.Key) *record.Set {
	if i := slices.IndexFunc(live, func(set record.Set) bool { return set.Key() == key }); i >= 0 {
		return &live[i]
	}
	return nil
}

// within returns the nearest TTL that the provider takes.
func within(limits *provider.Limits, ttl uint32) uint32 {
	return min(max(ttl, limits.MinTTL), cmp.Or(limits.MaxTTL, record.MaxTTL))
}

// applyChanges returns the listing afterwards, or an error unless every change has been read back.
func applyChanges(ctx context.Context, p provider.Provider, target Target, live []record.Set, changes []Change) ([]record.Set, error) {
	if len(changes) == 0 {
		return live, nil
	}
	result := Apply(ctx, p, &Plan{Target: target, Changes: changes}, nil)
	var failures []error
	for _, problem := range result.Problems {
		failures = append(failures, errors.New(problem.Message))
	}
	return result.Live, errors.Join(failures...)
}
