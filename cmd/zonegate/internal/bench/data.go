//go:build linux

package main

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// ttl is that of every set, and Zonegate's default.
const ttl = 300

func teamName(team int) string { return fmt.Sprint("team-", team) }

// address makes a different address for each number, and none that entries makes.
func address(n int) string { return fmt.Sprintf("10.%d.%d.%d", 100+n>>16, n>>8&255, n&255) }

// entry is one generated record set, with one value.
type entry struct {
	label string
	typ   record.Type
	value string
}

// entries makes 60% A, 15% CNAME, 10% AAAA, 10% TXT and 5% MX.
func entries(count int) []entry {
	all := make([]entry, count)
	for i := range all {
		e := entry{fmt.Sprintf("host-%d", i), record.A, fmt.Sprintf("10.%d.%d.%d", i>>16, i>>8&255, i&255)}
		switch share := i % 20; {
		case share >= 19:
			e.typ, e.value = record.MX, fmt.Sprintf("10 mx-%d.example.net.", i)
		case share >= 17:
			e.typ, e.value = record.TXT, fmt.Sprintf("verification=%040d", i)
		case share >= 15:
			e.typ, e.value = record.AAAA, fmt.Sprintf("2001:db8::%x:%x", i>>16+1, i&0xffff)
		case share >= 12:
			e.typ, e.value = record.CNAME, fmt.Sprintf("target-%d.example.net.", i)
		}
		all[i] = e
	}
	return all
}

func (e entry) name(zone record.Name) record.Name { return record.Name(e.label+".") + zone }

func (e entry) data() string {
	if e.typ == record.TXT {
		return record.QuoteText(e.value)
	}
	return e.value
}

func lines(all []entry, line func(entry) string) string {
	var text strings.Builder
	for _, e := range all {
		text.WriteString(line(e) + "\n")
	}
	return text.String()
}

func zoneText(all []entry) string {
	return lines(all, func(e entry) string { return fmt.Sprintf("%s %s %s", e.label, e.typ, e.data()) })
}

func recordsYAML(all []entry) string {
	return "    records:\n" + lines(all, func(e entry) string {
		return fmt.Sprintf("      - {name: %s, type: %s, value: %q}", e.label, e.typ, e.value)
	})
}

// marksText is zone-file text with the owner bench's mark for each entry, in the stored format that
// docs/architecture.md gives. Having Zonegate write a million marks would take minutes.
func marksText(zone record.Name, all []entry) string {
	return lines(all, func(e entry) string {
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %s", e.name(zone), e.typ))
		hash := strings.ToLower(base32.HexEncoding.WithPadding(base32.NoPadding).EncodeToString(sum[:16]))
		return fmt.Sprintf(`%s._zonegate TXT "v=zonegate1 owner=bench name=%s type=%s"`, hash, e.name(zone), e.typ)
	})
}

// tree is the files of a zones directory in which one team declares all the entries. It spreads them
// over files of 100,000, as one file of a million would be over the limit on size.
func tree(dir string, zone record.Name, ownership string, all []entry) map[string]string {
	files := map[string]string{
		dir + "/_policy.yaml": fmt.Sprintf("zones: {%[1]s: {providers: bind, ownership: %s}}\nteams: {team: {names: %[1]s}}\n", zone, ownership),
	}
	for some := range slices.Chunk(all, 100_000) {
		files[fmt.Sprintf("%s/team/%d.yaml", dir, len(files))] = fmt.Sprintf("zones:\n  %s:\n", zone) + recordsYAML(some)
	}
	return files
}
