package simulation

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/zones/record"
)

// Every name is leaf.label.zone. A team holds a label in all zones at once, and reads the namespace of that name.
const (
	// apex is the label of the grant of whole zones, and spare is that of the grant that moves between teams.
	apex  = ""
	spare = "x"
	// childLabel in the first zone can become a zone of its own.
	childLabel = "a"

	// defaultTeamLimit is the maxDeletes of a team for which the policy gives none.
	defaultTeamLimit = 50
)

// host is a name that the world has used.
type host struct {
	name  record.Name
	label string
	// parent is the zone that has it, unless it has moved to the child zone.
	parent *zone
	// object is the address of the Ingress that declares it. It is nil for a name that only files can declare.
	object *timeline
	// preview is true for a name under preview.label, which a team may list as ephemeral.
	preview bool
	// delegation is true for the child zone's own name.
	delegation bool
	// contested is true if another owner had it first.
	contested bool
}

func (h *host) String() string { return string(h.name) }

// zone holds the settings that no commit changes.
type zone struct {
	name       record.Name
	providers  []string
	exclusive  bool
	maxDeletes int
	// child is the zone that can be split off this one, or nil.
	child *zone
}

type team struct {
	maxDeletes                   int
	discovers, ephemeral, broken bool
}

// declaration is a record of a file. It has a datum, or follows the source that from names.
type declaration struct {
	datum
	from string
}

const (
	fromWAN  = "wan"
	fromEdge = "ingress/edge/edge"
)

// split is how far the child zone has been split off, by the two pull requests that the manual gives.
type split int

const (
	unsplit split = iota
	ignoredInParent
	delegated
)

// estate is the content of the zones directory. It is not modified once it is rendered.
type estate struct {
	zones []*zone
	teams map[string]team
	// holders gives the team of each granted label. A record is in the file of its holder.
	holders      map[string]string
	records      map[*host]declaration
	approvals    []*approval
	split        split
	takesOver    bool
	brokenPolicy bool

	files []gitsync.File
}

// edit is a change to the files. It can be made to any estate, so pull requests never conflict.
type edit func(*estate)

func (e *estate) with(change edit) *estate {
	next := *e
	next.teams, next.holders, next.records = maps.Clone(e.teams), maps.Clone(e.holders), maps.Clone(e.records)
	next.approvals = slices.Clone(e.approvals)
	change(&next)
	maps.DeleteFunc(next.records, func(h *host, _ declaration) bool { return next.holder(h) == "" })
	next.render()
	return &next
}

func (e *estate) holder(h *host) string {
	if name := e.holders[h.label]; name != "" {
		return name
	}
	return e.holders[apex]
}

// zoneFor returns the zone that has the names under a label of parent.
func (e *estate) zoneFor(label string, parent *zone) *zone {
	if e.split != unsplit && label == childLabel && parent.child != nil {
		return parent.child
	}
	return parent
}

func (e *estate) zoneOf(h *host) *zone {
	if h.delegation {
		return h.parent
	}
	return e.zoneFor(h.label, h.parent)
}

func (e *estate) allZones() []*zone {
	if e.split == unsplit {
		return e.zones
	}
	return append(slices.Clone(e.zones), e.zones[0].child)
}

// wish is what an estate asks for at one name of one zone. With the zero declaration it asks for nothing, unless discovered is true.
type wish struct {
	declaration
	// frozen is true if the name has to be left as it is.
	frozen                bool
	discovered, ephemeral bool
}

func (w wish) declared() bool { return w.declaration != declaration{} }

func (e *estate) wish(z *zone, h *host) wish {
	holder := e.holder(h)
	settings := e.teams[holder]
	switch {
	case e.brokenPolicy, settings.broken, holder == "" && z.exclusive, z == h.parent.child && e.split == unsplit:
		return wish{frozen: true}
	case e.zoneOf(h) != z, h.delegation && e.split == ignoredInParent:
		return wish{frozen: e.split == ignoredInParent}
	case h.object != nil:
		discovered := settings.discovers && e.holders[h.label] != ""
		return wish{discovered: discovered, ephemeral: discovered && h.preview && settings.ephemeral}
	}
	return wish{declaration: e.records[h]}
}

// lists reports whether the files have a plan id. A broken file has only its error, whatever was meant to be in it.
func (e *estate) lists(a *approval) bool {
	return slices.Contains(e.approvals, a) && !e.teams[a.file].broken
}

func (e *estate) teamLimit(name string) int {
	if limit := e.teams[name].maxDeletes; limit > 0 {
		return limit
	}
	return defaultTeamLimit
}

func (e *estate) labelsOf(name string) (labels []string) {
	for label, holder := range e.holders {
		if holder == name {
			labels = append(labels, label)
		}
	}
	slices.Sort(labels)
	return labels
}

func (e *estate) teamNames() []string { return slices.Sorted(maps.Keys(e.teams)) }

// hosts lists, sorted, the declared names that pass the test.
func (e *estate) hosts(test func(*host) bool) (hosts []*host) {
	for h := range e.records {
		if test(h) {
			hosts = append(hosts, h)
		}
	}
	slices.SortFunc(hosts, byName)
	return hosts
}

func byName(a, b *host) int { return strings.Compare(string(a.name), string(b.name)) }

func anyHost(*host) bool { return true }

// changedFiles lists the paths at which two estates differ.
func (e *estate) changedFiles(other *estate) (paths []string) {
	if e == other {
		return nil
	}
	for _, pair := range [][2]*estate{{e, other}, {other, e}} {
		for _, file := range pair[0].files {
			same := func(f gitsync.File) bool { return f.Path == file.Path && bytes.Equal(f.Data, file.Data) }
			if !slices.ContainsFunc(pair[1].files, same) {
				paths = append(paths, file.Path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (e *estate) sameFiles(other *estate) bool { return len(e.changedFiles(other)) == 0 }

func (e *estate) String() string {
	var text strings.Builder
	for _, file := range e.files {
		fmt.Fprintf(&text, "--- %s\n%s", file.Path, file.Data)
	}
	return text.String()
}
