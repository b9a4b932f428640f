package rfc2136

// Deltas name single records, and a listing has whole sets. This file replays the one on the other, set by set.
//
// The known set may be from any moment between the first delta and the last. That does not affect the result: a record
// that the deltas mention ends as they leave it, and any other stays. But the known set must be what the deltas say that
// it was at one of those moments, or else the listing is of some other history, and nothing can be concluded.
//
// Say that one delta replaces a with b, and the next replaces b with c. The known sets {a, z}, {b, z} and {c, z} all
// lead to {c, z}. Neither {z} nor {a, b, z} fits.

import (
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// event is the deletion or addition of one record.
type event struct {
	// delta is the serial that the event's delta leads to.
	delta   serial
	deleted bool
	// typ is the type's number, which an unknown type's name does not give back.
	typ  uint16
	data string
	ttl  uint32
}

// contents has the TTL of each record of one set, by the record's wireForm.
type contents map[string]uint32

// replay returns what is now at each name that the deltas touch. It leaves Version empty.
func replay(zone record.Name, deltas []delta, known func(record.Name) []record.Set) (provider.Changes, error) {
	events, err := eventsBySet(zone, deltas)
	if err != nil {
		return provider.Changes{}, err
	}
	var changes provider.Changes
	var atName []record.Set
	for _, key := range slices.SortedFunc(maps.Keys(events), record.Key.Compare) {
		if len(changes.Names) == 0 || changes.Names[len(changes.Names)-1] != key.Name {
			changes.Names = append(changes.Names, key.Name)
			atName = known(key.Name)
			for _, set := range atName {
				if events[set.Key()] == nil {
					changes.Sets = append(changes.Sets, set)
				}
			}
		}
		sets, err := replaySet(zone, key, atName, events[key])
		if err != nil {
			return provider.Changes{}, fmt.Errorf("%s: %w", key, err)
		}
		changes.Sets = append(changes.Sets, sets...)
	}
	return changes, nil
}

// eventsBySet lists each set's events in order. It leaves out the reserved sets, which include all that a signer changes.
func eventsBySet(zone record.Name, deltas []delta) (map[record.Key][]event, error) {
	events := map[record.Key][]event{}
	for _, d := range deltas {
		for i, rr := range slices.Concat(d.deleted, d.added) {
			key := keyOf(rr)
			if key.Reserved(zone) {
				continue
			}
			data, err := wireForm(rr)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
			events[key] = append(events[key], event{delta: d.to, deleted: i < len(d.deleted), typ: rr.Header().Rrtype, data: data, ttl: rr.Header().Ttl})
		}
	}
	return events, nil
}

// replaySet returns the set as Read would list it after the events, or nothing if it has gone.
func replaySet(zone record.Name, key record.Key, atName []record.Set, events []event) ([]record.Set, error) {
	before, err := knownContents(atName, key.Type)
	if err != nil {
		return nil, err
	}
	if err := checkSpellings(zone, key.Name, before, events); err != nil {
		return nil, err
	}
	after, err := before.after(events)
	if err != nil {
		return nil, err
	}
	rrs, err := after.records(key.Name, events[0].typ)
	if err != nil {
		return nil, err
	}
	// Servers differ in what they make of this, and a delta does not show it.
	if slices.ContainsFunc(rrs, func(rr dns.RR) bool { return rr.Header().Ttl != rrs[0].Header().Ttl }) {
		return nil, errors.New("its records differ in their TTL")
	}
	return setsOf(rrs, zone), nil
}

// checkSpellings refuses a set in which one value occurs in two spellings, since the server may take those for one record.
// BIND puts nothing in its journal when a target is replaced by the same in another case. A later deletion then names a
// spelling that is not known, and the known one would stay.
func checkSpellings(zone, name record.Name, known contents, events []event) error {
	all := maps.Clone(known)
	for _, e := range events {
		all[e.data] = e.ttl
	}
	rrs, err := all.records(name, events[0].typ)
	if err != nil {
		return err
	}
	if sets := record.SetsFromRRs(rrs, zone); len(sets) != 1 || len(sets[0].ExactValues()) != len(rrs) {
		return errors.New("two of its records differ only in their spelling")
	}
	return nil
}

// knownContents returns the records of the set of one type, among the listed sets of one name.
func knownContents(atName []record.Set, typ record.Type) (contents, error) {
	known := contents{}
	i := slices.IndexFunc(atName, func(set record.Set) bool { return set.Type == typ })
	if i < 0 {
		return known, nil
	}
	forms, err := listedWireForms(&atName[i])
	for _, data := range forms {
		known[data] = atName[i].TTL
	}
	return known, err
}

func listedWireForms(set *record.Set) ([]string, error) {
	switch {
	case set.Opaque:
		return nil, errors.New("it holds records that Zonegate cannot represent")
	case set.Stored != nil:
		return set.Stored.Values, nil
	}
	return canonicalWireForms(set)
}

// after returns the contents that the events lead to.
func (c contents) after(events []event) (contents, error) {
	// These two have only the records that the events mention: as they are known, and as the events say that they were.
	known, replayed := contents{}, contents{}
	untouched := maps.Clone(c)
	for _, e := range slices.Backward(events) {
		if ttl, ok := c[e.data]; ok {
			known[e.data] = ttl
			delete(untouched, e.data)
		}
		if e.deleted {
			replayed[e.data] = e.ttl
		} else {
			delete(replayed, e.data)
		}
	}
	fits := maps.Equal(known, replayed)
	for i, e := range events {
		if _, present := replayed[e.data]; present != e.deleted {
			return nil, errors.New("a record is added or deleted twice")
		}
		if e.deleted {
			delete(replayed, e.data)
		} else {
			replayed[e.data] = e.ttl
		}
		endsDelta := i == len(events)-1 || events[i+1].delta != e.delta
		fits = fits || endsDelta && maps.Equal(known, replayed)
	}
	if !fits {
		return nil, errors.New("it was listed with other records")
	}
	maps.Copy(replayed, untouched)
	return replayed, nil
}

// records unpacks the contents, as a transfer would give them.
func (c contents) records(name record.Name, typ uint16) ([]dns.RR, error) {
	var rrs []dns.RR
	for form, ttl := range c {
		data, err := hex.DecodeString(form)
		if err != nil {
			return nil, err
		}
		header := dns.RR_Header{Name: name.FQDN(), Rrtype: typ, Class: dns.ClassINET, Ttl: ttl, Rdlength: uint16(len(data))}
		rr, _, err := dns.UnpackRRWithHeader(header, data, 0)
		if err != nil {
			return nil, err
		}
		record.EscapeUnpacked(rr)
		rrs = append(rrs, rr)
	}
	return rrs, nil
}
