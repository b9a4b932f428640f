// Package importer reads zones as other tools keep them, and writes them as
// team files. Whatever a reader cannot express it lists; it drops nothing.
package importer

import (
	"fmt"

	"github.com/zonegate/zonegate/zones/record"
)

// Zone is what a reader found for one zone.
type Zone struct {
	Name    record.Name
	Entries []Entry
	Skipped []Skipped
	// Notes are warnings about what was changed, such as the lower of two TTLs.
	Notes []record.Problem
	// Comment has the source's comments that belong to no entry.
	Comment string
	// Marks counts Zonegate's own ownership marks, which are left out.
	Marks int
}

// Entry is one record set, in canonical form.
type Entry struct {
	record.Set
	At record.Position
	// Comment is carried into the output. It has no comment signs, and may have several lines.
	Comment string
	// aliases are the source's sets that an ALIAS stands for, if it was made from Route 53 aliases.
	aliases []route53Alias
}

// sourceSets counts the source's sets that the entry stands for.
func (e *Entry) sourceSets() int { return max(1, len(e.aliases)) }

// Skipped is one record set that cannot be expressed.
type Skipped struct {
	Name   record.Name
	Type   string
	At     record.Position
	Reason string
	// Text is the source's own words, which are left as a comment.
	Text string
}

// ignoreAdvice says how to keep Zonegate away from one set. A bare name under ignore would also
// stop it from managing the name's other types and all below it, which at the apex is the whole zone.
func ignoreAdvice(name record.Name, typ record.Type) string {
	return fmt.Sprintf(`add %s to the zone's "ignore" in the policy`, ignoreEntry(name, typ))
}

func ignoreEntry(name record.Name, types ...record.Type) string {
	return fmt.Sprintf("{name: %s, types: %s}", yamlScalar(string(name)), flowList(types))
}
