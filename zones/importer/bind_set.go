package importer

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// bindSet is the records of one name and type, as far as they have been read.
type bindSet struct {
	Entry
	values     []record.Value
	highestTTL uint32
	// comments are all that belong to the set, and lines its part of the file with the comments above each record.
	comments, lines []string
	records         int
	alias           *route53Alias
	registered      bool
	fault           error
	faultAt         record.Position
}

func newBindSet(first *bindRecord) *bindSet {
	set := record.Set{Name: first.Name, Type: first.Type, TTL: first.ttl, Options: first.Options}
	return &bindSet{Entry: Entry{Set: set, At: first.at}}
}

func (set *bindSet) add(rec *bindRecord, text string, above []string) {
	set.records++
	set.lines = append(append(set.lines, above...), text)
	set.comments = append(append(set.comments, above...), rec.comments...)
	set.alias = cmp.Or(set.alias, rec.alias)
	if set.alias != nil && set.records > 1 {
		rec.refuse(errors.New("it is a Route 53 alias beside another record of its type, which takes a routing policy"))
	}
	// Azure writes an empty record before an alias, and the alias is the better reason.
	if rec.fault != nil && set.fault == nil || errors.Is(rec.fault, errAzureAlias) {
		set.fault, set.faultAt = rec.fault, rec.at
	}
	if rec.fault != nil {
		return
	}
	set.values = append(set.values, rec.value)
	set.TTL = min(set.TTL, rec.ttl)
	set.highestTTL = max(set.highestTTL, rec.ttl)
	set.AutoTTL = set.AutoTTL && rec.AutoTTL
	set.registered = set.registered || rec.registered
	// One proxied record makes Cloudflare proxy them all.
	if !set.IsProxied() && rec.Proxied != record.Unset {
		set.Proxied = rec.Proxied
	}
}

// zone files each set under Entries or Skipped.
func (r *bindReader) zone() *Zone {
	zone := &Zone{Name: r.Zone, Notes: r.notes}
	var aliases []route53Alias
	var loose []string
	var registered []record.Position
	for _, key := range slices.SortedFunc(maps.Keys(r.sets), record.Key.Compare) {
		set := r.sets[key]
		at, text, comment := cmp.Or(set.faultAt, set.At), strings.Join(set.lines, "\n"), strings.Join(set.comments, "\n")
		var reason string
		switch {
		case set.fault == nil && !key.Name.Within(r.Zone):
			reason = "it is outside the zone " + string(r.Zone)
		case key.Reserved(r.Zone):
			reason = "it is the provider's own"
			loose = append(loose, set.comments...)
		case set.fault != nil:
			reason = set.fault.Error()
		}
		switch {
		case set.alias != nil:
			aliases = append(aliases, route53Alias{
				Name: key.Name, Type: key.Type, Target: set.alias.Target, ZoneID: set.alias.ZoneID,
				At: at, Comment: comment, Text: text, Fault: reason,
			})
		case reason != "":
			zone.Skipped = append(zone.Skipped, Skipped{Name: key.Name, Type: string(key.Type), At: at, Reason: reason, Text: text})
		default:
			if set.highestTTL != set.TTL {
				zone.Notes = append(zone.Notes, record.Warnf(record.CodeInvalid, at,
					"%s has TTLs from %d to %d; a set has one, so it takes the lower", key, set.TTL, set.highestTTL))
			}
			if set.registered {
				registered = append(registered, at)
				comment = strings.TrimPrefix(comment+"\n"+registeredComment, "\n")
			}
			entry := Entry{Set: record.NewExactSet(key.Name, key.Type, set.TTL, set.values...), At: at, Comment: comment}
			entry.Options = set.Options
			zone.Entries = append(zone.Entries, entry)
		}
	}
	if len(registered) > 0 {
		zone.Notes = append(zone.Notes, record.Warnf(record.CodeInvalid, registered[0],
			"hosts registered %d of the sets by themselves ([AGE:…]), and a comment marks each; Zonegate would undo their updates, "+
				"so before the first merge take out those that hosts should go on updating, and keep the zone shared", len(registered)))
	}
	zone.addRoute53Aliases(aliases)
	zone.Comment = strings.Join(append(loose, r.pending...), "\n")
	return zone
}

const registeredComment = "Its host registered this record with Windows DNS."
