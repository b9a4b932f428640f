// Package importer reads zones as other tools keep them, and writes them as
// team files. Whatever a reader cannot express it lists; it drops nothing.
package importer

import (
	"github.com/zonegate/zonegate/zones"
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
	// Horizon, if not empty, is the only provider of these records. A source with split horizons gives a Zone for each.
	Horizon string
	// Ignore and IgnoreSets are what the source's tool leaves alone. They go into the policy of a zone that is new to it.
	Ignore     []record.Name
	IgnoreSets []zones.IgnoreEntry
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
func (e *Entry) sourceSets() int { return max(1, len(ownSets(e.aliases))) }

// Skipped is one record set that cannot be expressed.
type Skipped struct {
	Name   record.Name
	Type   string
	At     record.Position
	Reason string
	// Text is the source's own words, which are left as a comment.
	Text string
	// claimed is true for a set that another owner has marked, or that is such a marker. No plan deletes it unasked.
	claimed bool
}
