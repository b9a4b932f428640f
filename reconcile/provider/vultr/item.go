package vultr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// item is one value as Vultr stores it.
type item struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Name     string `json:"name"`
	Data     string `json:"data"`
	Priority int    `json:"priority"`
	TTL      uint32 `json:"ttl"`
}

func hasPriority(typ record.Type) bool { return typ == record.MX || typ == record.SRV }

func hasTarget(typ record.Type) bool {
	return hasPriority(typ) || typ == record.CNAME || typ == record.NS
}

// newItem spells one of a set's canonical values.
func newItem(zone record.Name, set *record.Set, value string) item {
	it := item{Type: string(set.Type), Data: value, TTL: set.TTL}
	if set.Name != zone {
		it.Name = set.Name.Relative(zone)
	}
	if hasPriority(set.Type) {
		var priority string
		priority, it.Data, _ = strings.Cut(value, " ")
		it.Priority, _ = strconv.Atoi(priority) // canonical, so a number
	}
	switch {
	case hasTarget(set.Type) && !hasNoTarget(value):
		it.Data = strings.TrimSuffix(it.Data, ".")
	case set.Type == record.TXT:
		it.Data = `"` + value + `"`
	}
	return it
}

func (it item) key(zone record.Name) record.Key {
	key := record.Key{Name: zone, Type: record.Type(strings.ToUpper(it.Type))}
	if it.Name != "" && it.Name != "@" {
		key.Name = record.Name(strings.ToLower(it.Name)) + "." + zone
	}
	return key
}

// zoneText spells the value as a zone file would.
func (it item) zoneText(typ record.Type) string {
	text := it.Data
	if typ == record.TXT {
		if inner := strings.TrimSuffix(strings.TrimPrefix(text, `"`), `"`); isPlain(inner) {
			return record.QuoteText(inner)
		}
	}
	if hasTarget(typ) {
		text = strings.TrimSuffix(text, ".") + "."
	}
	if hasPriority(typ) {
		text = strconv.Itoa(it.Priority) + " " + text
	}
	return text
}

// liveSet joins the items of one name and type, or returns nil for none. A set that could not be
// written back, should its deletion have to be undone, is Opaque.
func liveSet(zone record.Name, items ...item) *record.Set {
	if len(items) == 0 {
		return nil
	}
	key, ttl := items[0].key(zone), items[0].TTL
	texts := make([]string, len(items))
	for i, it := range items {
		texts[i] = it.zoneText(key.Type)
		if it.TTL != ttl {
			ttl = mixedTTL
		}
	}
	set := record.LiveSet(string(key.Name), key.Type, ttl, texts, zone)
	set.Boundaries = nil // Vultr holds one string, and cuts it where it likes
	set.Opaque = set.Opaque || !slices.Contains(limits().Types, set.Type) || checkSet(zone, &set) != nil
	return &set
}

// step is one call: it creates, changes or deletes one item.
type step struct{ from, to *item }

// steps lists the calls that turn the live items into the wanted set, which may be nil. A value that
// goes is overwritten by one that comes, and deletions are last, so the name always has an answer.
func steps(zone record.Name, live []item, want *record.Set) []step {
	var missing []string
	if want != nil {
		missing = slices.Clone(want.Values)
	}
	var calls []step
	var spare []item
	for _, it := range live {
		i := slices.Index(missing, liveSet(zone, it).Values[0])
		if i < 0 {
			spare = append(spare, it)
			continue
		}
		missing = slices.Delete(missing, i, i+1)
		if it.TTL != want.TTL {
			to := it
			to.TTL = want.TTL
			calls = append(calls, step{&it, &to})
		}
	}
	for _, value := range missing {
		call := step{to: new(newItem(zone, want, value))}
		if len(spare) > 0 {
			call.from, spare = &spare[0], spare[1:]
			call.to.ID = call.from.ID
		}
		calls = append(calls, call)
	}
	for _, it := range spare {
		calls = append(calls, step{from: &it})
	}
	return calls
}

// stepsThroughOne is steps by way of a set with a single item, so that the set never has two TTLs. The item that
// stays is one whose value is still wanted, if there is any.
func stepsThroughOne(zone record.Name, live []item, want *record.Set) []step {
	wanted := func(it item) bool { return slices.Contains(want.Values, liveSet(zone, it).Values[0]) }
	kept := max(slices.IndexFunc(live, wanted), 0)
	others := slices.Delete(slices.Clone(live), kept, kept+1)
	return append(steps(zone, others, nil), steps(zone, live[kept:kept+1], want)...)
}
