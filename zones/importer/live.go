package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/externaldns"
	"github.com/zonegate/zonegate/zones/record"
)

// Live reads a zone as the provider listed it. Owners names the sets that another owner has marked,
// which are skipped unless the zone's takeOverFrom lists that owner.
func Live(setting *zones.Setting, provider string, live []record.Set, owners map[record.Key]string) *Zone {
	zone := &Zone{Name: setting.Name}
	at := record.Position{File: provider}
	for _, set := range live {
		set.Stored = nil
		if marker, ok := externaldns.Owner(&set); ok {
			// An untyped marker shares its set with the name's other TXT values.
			if rest := externaldns.Without(&set, marker); rest != nil && slices.Contains(setting.TakeOverFrom, marker) {
				if _, again := externaldns.Owner(rest); !again {
					zone.Notes = append(zone.Notes, record.Warnf(record.CodeInvalid, at, "%s is imported without the marker of %s", set.Key(), marker))
					zone.Entries = append(zone.Entries, Entry{Set: *rest, At: at})
					continue
				}
			}
			zone.leaveOut(Entry{Set: set, At: at}, fmt.Sprintf("it is a marker of %s, which Zonegate removes once takeOverFrom lists that owner", marker))
			continue
		}
		entry, owner := Entry{Set: set, At: at}, owners[set.Key()]
		switch {
		case set.Name.Below(setting.MarkDomain()) && len(set.Values) == 1 && strings.HasPrefix(set.Values[0], "v=zonegate"):
			zone.Marks++
		case set.Opaque:
			zone.leaveOut(entry, "a team file cannot hold its name, its type or one of its values")
		case owner != "" && !slices.Contains(setting.TakeOverFrom, owner):
			zone.leaveOut(entry, fmt.Sprintf("it belongs to %s; to take it over, list that owner under the zone's takeOverFrom in the policy, and import again", owner))
		default:
			zone.Entries = append(zone.Entries, entry)
		}
	}
	return zone
}

// leaveOut lists an entry as skipped, in zone-file words. It does not remove it from Entries.
func (z *Zone) leaveOut(entry Entry, reason string) {
	var lines []string
	if entry.Comment != "" {
		lines = append(lines, entry.Comment)
	}
	for _, value := range entry.ZoneText() {
		lines = append(lines, fmt.Sprintf("%s %d %s %s", entry.Name.FQDN(), entry.TTL, entry.Type, value))
	}
	z.Skipped = append(z.Skipped, Skipped{entry.Name, string(entry.Type), entry.At, reason, strings.Join(lines, "\n")})
}
