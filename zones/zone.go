package zones

import (
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"

	"github.com/zonegate/zonegate/zones/record"
)

// NoTeam stands in for a team at names that are granted to nobody.
const NoTeam = "(no team)"

// Setting is all that the policy and the teams' strategies say about one zone.
type Setting struct {
	Name record.Name
	ZonePolicy
	// Members has the teams that have a grant in the zone or may add TXT values there, and NoTeam.
	Members map[string]Member
	// Freeze is the policy's.
	Freeze Freeze

	grants map[record.Name]string
	// children are the policy's zones below this one, each with its discovery rules.
	children map[record.Name][]*Rule
	ignored  ignoreList
	// contributors has the teams that may add to the TXT at each name.
	contributors map[record.Name][]string
	// misfiled are the sets of this zone that a file declares under a zone above it.
	misfiled []record.Key
}

// Member is a team, as one zone needs to know it.
type Member struct {
	Strategy   Strategy
	Partial    bool
	Namespaces []string
	Nodes      bool
	Limits     TeamLimits
	// Discovering lists the zones in which the team has discovery rules.
	Discovering []record.Name
	// MaxDeletes bounds its deletions over all its zones.
	MaxDeletes int
}

// Holder returns the team whose grant covers a name of the zone, or NoTeam.
func (s *Setting) Holder(name record.Name) string {
	if grant, team := longestMatch(s.grants, name); grant != "" {
		return team
	}
	return NoTeam
}

// Grant returns the longest grant that covers a name of the zone, or "".
func (s *Setting) Grant(name record.Name) record.Name {
	grant, _ := longestMatch(s.grants, name)
	return grant
}

// Grants yields each grant that bears on the zone, and its team.
func (s *Setting) Grants() iter.Seq2[record.Name, string] { return maps.All(s.grants) }

// MarkDomain is the name below which the zone's ownership marks are kept.
func (s *Setting) MarkDomain() record.Name { return MarkLabel + "." + s.Name }

// ChildRules returns the discovery rules of one of the zones below this one.
func (s *Setting) ChildRules(child record.Name) []*Rule { return s.children[child] }

// Child returns the longest of the policy's zones below this one that the name is within.
func (s *Setting) Child(name record.Name) (record.Name, bool) {
	child, _ := longestMatch(s.children, name)
	return child, child != ""
}

// Denial says why the team may not write at a name of the zone, or "" if it may.
func (s *Setting) Denial(team string, name record.Name) string {
	grant, holder := longestMatch(s.grants, name)
	switch {
	case name.Within(s.MarkDomain()):
		return fmt.Sprintf("%s is under %s, which is kept for ownership marks; choose another name", name, s.MarkDomain())
	case s.Ignores(name):
		return s.onIgnoreList(string(name))
	case grant == "":
		return fmt.Sprintf("%s is granted to no team; ask the admins to grant it to %s in the policy", name, team)
	case holder != team:
		return fmt.Sprintf("%s is not granted to %s: %s holds it, by the grant of %s", name, team, holder, grant)
	}
	return ""
}

// Zone is all that the files say about one zone. It is never modified.
type Zone struct {
	*Setting
	// Records are the sound records, sorted by name and type.
	Records []*Record
	// Rules are the sound discovery rules.
	Rules []*Rule
	// Faulty has the names at which the team with the grant declared a record that has an error. Nothing is
	// deleted or discovered there.
	Faulty map[record.Name]bool
	// Disputed lists the names that a team declared without a grant for them, as after a file was renamed
	// or a grant moved, and those filed under a zone above. Nothing is deleted there unless the team with
	// the grant declares the name; see also Disputes.
	Disputed map[record.Name]bool
	Problems []record.Problem

	blocks []*block
	// ephemeral holds the names that each team lists under that key.
	ephemeral map[string][]record.Name
	// disputes has the keys behind Disputed; a key with no type stands for any.
	disputes map[record.Key]bool
	// contributions has the contributors' sound records at each name, and faultyContributions says where they have others.
	contributions       map[record.Name][]*Record
	faultyContributions map[teamAtName]bool
	// withUnsoundRule lists the teams that have an unsound rule here.
	withUnsoundRule []string
}

// Partial reports whether the team may want records here that the Zone does not show.
func (z *Zone) Partial(team string) bool {
	return z.Members[team].Partial || slices.Contains(z.withUnsoundRule, team)
}

// Ephemeral reports whether the team lists the name, or one above it, as a place where discovered sets come and go.
func (z *Zone) Ephemeral(team string, name record.Name) bool {
	return slices.ContainsFunc(z.ephemeral[team], name.Within)
}

// Disputes reports whether such a set is declared by a file that may not speak for it here.
func (z *Zone) Disputes(key record.Key) bool {
	return z.disputes[key] || z.disputes[record.Key{Name: key.Name}]
}

func (z *Zone) builtFrom(setting *Setting, blocks []*block) bool {
	return slices.EqualFunc(z.blocks, blocks, func(a, b *block) bool { return a == b || reflect.DeepEqual(a, b) }) &&
		reflect.DeepEqual(z.Setting, setting)
}

// RecordsAt returns the sound records of one name.
func (z *Zone) RecordsAt(name record.Name) []*Record {
	start, _ := slices.BinarySearchFunc(z.Records, record.Key{Name: name}, func(r *Record, key record.Key) int { return r.Key().Compare(key) })
	end := start
	for end < len(z.Records) && z.Records[end].Name == name {
		end++
	}
	return z.Records[start:end]
}
