package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/externaldns"
	"github.com/zonegate/zonegate/zones/record"
)

// Live reads a zone as the provider listed it. Owners names the sets that another owner claims,
// which are skipped unless the zone's takeOverFrom lists that owner.
func Live(setting *zones.Setting, provider string, live []record.Set, owners map[record.Key]string) *Zone {
	zone := &Zone{Name: setting.Name}
	at := record.Position{File: provider}
	for _, set := range live {
		set.Stored = nil
		entry, owner := Entry{Set: set, At: at}, owners[set.Key()]
		switch {
		case zone.takeBookkeeping(entry, setting.TakeOverFrom):
		case set.Opaque:
			zone.leaveOut(entry, "a team file cannot hold its name, its type or one of its values")
		case owner != "" && !slices.Contains(setting.TakeOverFrom, owner):
			zone.leaveToOwner(entry, fmt.Sprintf("it belongs to %s; to take it over, first stop that owner from writing here, then list it under the zone's takeOverFrom in the policy, and import again", owner))
		default:
			zone.Entries = append(zone.Entries, entry)
		}
	}
	return zone
}

// takeBookkeeping accounts for an entry that is a mark of Zonegate's or has a marker of external-dns's,
// and reports whether it was one. Declared as records, they would be written back each time they are removed.
func (z *Zone) takeBookkeeping(entry Entry, takeOverFrom []string) bool {
	if strings.Contains(string(entry.Name), "."+zones.MarkLabel+".") && len(entry.Values) == 1 && strings.HasPrefix(entry.Values[0], "v=zonegate") {
		z.Marks++
		return true
	}
	owner, ok := externaldns.Owner(&entry.Set)
	if !ok {
		return false
	}
	// An untyped marker shares its set with the name's other TXT values.
	if rest := externaldns.Without(&entry.Set, owner); rest != nil && slices.Contains(takeOverFrom, owner) {
		if _, again := externaldns.Owner(rest); !again {
			z.Notes = append(z.Notes, record.Warnf(record.CodeInvalid, entry.At, "%s is imported without the marker of %s", entry.Key(), owner))
			entry.Set = *rest
			z.Entries = append(z.Entries, entry)
			return true
		}
	}
	z.leaveToOwner(entry, fmt.Sprintf("it is a marker of %s, which Zonegate removes once takeOverFrom lists that owner", owner))
	return true
}

// withoutBookkeeping returns a copy of the zone whose entries have no marks or markers.
func (z *Zone) withoutBookkeeping(takeOverFrom []string) *Zone {
	clean := *z
	clean.Entries, clean.Skipped, clean.Notes = make([]Entry, 0, len(z.Entries)), slices.Clone(z.Skipped), slices.Clone(z.Notes)
	for _, entry := range z.Entries {
		if !clean.takeBookkeeping(entry, takeOverFrom) {
			clean.Entries = append(clean.Entries, entry)
		}
	}
	return &clean
}

// leaveToOwner is leaveOut for a set that another owner claims.
func (z *Zone) leaveToOwner(entry Entry, reason string) {
	z.leaveOut(entry, reason)
	z.Skipped[len(z.Skipped)-1].claimed = true
}

// leaveOut lists an entry as skipped, in zone-file words. It does not remove it from Entries.
func (z *Zone) leaveOut(entry Entry, reason string) {
	if len(entry.aliases) > 0 {
		z.skipAliases(entry.aliases, reason)
		return
	}
	var lines []string
	if entry.Comment != "" {
		lines = append(lines, entry.Comment)
	}
	for _, value := range entry.ZoneText() {
		lines = append(lines, fmt.Sprintf("%s %d %s %s", entry.Name.FQDN(), entry.TTL, entry.Type, value))
	}
	z.Skipped = append(z.Skipped, Skipped{Name: entry.Name, Type: string(entry.Type), At: entry.At, Reason: reason, Text: strings.Join(lines, "\n")})
}
