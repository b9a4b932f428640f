package controller_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// The simulation's own account of what Git and the sources ask for. It uses no planning or grant code.

const (
	simZone      = "a.com"
	ignoredLabel = "old.one"
)

var (
	simTeams     = []string{"a", "b"}
	simProviders = []string{"p", "q"}
	// simGrants move between the teams. No grant covers "free".
	simGrants = []string{"one", "sub.one", "two"}
	simLabels = []string{"one", "w.one", "x.one", "sub.one", "w.sub.one", "two", "w.two", "x.two", "free", ignoredLabel}
)

func labelOf(key record.Key) string { return strings.TrimSuffix(string(key.Name), "."+simZone) }
func objectOf(label string) string  { return strings.ReplaceAll(label, ".", "-") }

func keyOf(label string, typ record.Type) record.Key {
	return record.Key{Name: record.Name(label + "." + simZone), Type: typ}
}

// datum is the type and the one value of a set. As an address, the zero datum means "none yet".
type datum struct {
	typ   record.Type
	value string
}

func datumOf(set *record.Set) datum {
	return datum{set.Type, strings.TrimSuffix(strings.Join(set.Values, ","), ".")}
}

func (d datum) at(label string) record.Set {
	if d.typ == record.CNAME {
		d.value += "."
	}
	return record.NewSet(keyOf(label, d.typ).Name, d.typ, 300, d.value)
}

// entry is what a team's file says of one name at one provider.
type entry struct {
	datum
	// from is "wan", or the namespace of the Ingress that is named after the label.
	from           string
	adopt, invalid bool
}

type slot struct{ label, provider string }

type teamFile struct {
	strategy          string
	broken, discovers bool
	entries           map[slot]entry
}

// revision is the content of one commit. It is not modified once committed.
type revision struct {
	exclusive, brokenPolicy bool
	maxDeletes              int
	grants                  map[string]string
	teams                   map[string]*teamFile
	// approve holds plan ids, and approved the sets that were shown with them.
	approve  []string
	approved map[slot]bool
}

func (r *revision) clone() *revision {
	next := *r
	next.grants, next.teams = maps.Clone(r.grants), map[string]*teamFile{}
	for team, file := range r.teams {
		copied := *file
		copied.entries = maps.Clone(file.entries)
		next.teams[team] = &copied
	}
	return &next
}

// holder returns the team with the longest grant over the label, or "".
func (r *revision) holder(label string) string {
	for found := true; found; _, label, found = strings.Cut(label, ".") {
		if team := r.grants[label]; team != "" {
			return team
		}
	}
	return ""
}

func (r *revision) files() files {
	ownership := map[bool]string{false: "shared", true: "exclusive"}[r.exclusive]
	policy := fmt.Sprintf("zones: {a.com: {providers: [p, q], ownership: %s, maxDeletes: %d, ignore: [%s.a.com]}}\napprove: [%s]\nteams:\n",
		ownership, r.maxDeletes, ignoredLabel, strings.Join(r.approve, ", "))
	all := files{}
	for _, team := range simTeams {
		names := team + ".a.com"
		for _, grant := range simGrants {
			if r.grants[grant] == team {
				names += ", " + grant + ".a.com"
			}
		}
		policy += fmt.Sprintf("  %s: {names: [%s], namespaces: %[1]s}\n", team, names)
		all[team] = r.teams[team].text()
	}
	if all["_policy"] = policy; r.brokenPolicy {
		all["_policy"] = "zones: ["
	}
	return all
}

func (f *teamFile) text() string {
	if f.broken {
		return "zones: ["
	}
	var records []string
	for _, label := range simLabels {
		p, atP := f.entries[slot{label, "p"}]
		q, atQ := f.entries[slot{label, "q"}]
		if atP && atQ && p == q {
			records = append(records, p.text(label, ""))
			continue
		}
		if atP {
			records = append(records, p.text(label, ", providers: p"))
		}
		if atQ {
			records = append(records, q.text(label, ", providers: q"))
		}
	}
	rule := map[bool]string{true: ", discover: [{kind: Ingress}]"}[f.discovers]
	return fmt.Sprintf("strategy: %s\nzones: {a.com: {records: [%s]%s}}\n", f.strategy, strings.Join(records, ", "), rule)
}

func (e entry) text(label, more string) string {
	if e.adopt {
		more += ", adopt: true"
	}
	switch {
	case e.invalid:
		return fmt.Sprintf("{name: %s, type: A, value: nonsense%s}", label, more)
	case e.from == "wan":
		return fmt.Sprintf("{name: %s, from: wan%s}", label, more)
	case e.from != "":
		return fmt.Sprintf("{name: %s, from: ingress/%s/%s%s}", label, e.from, objectOf(label), more)
	}
	return fmt.Sprintf("{name: %s, type: %s, value: %s%s}", label, e.typ, e.value, more)
}

type ingress struct{ namespace, label string }

// clusterState is one snapshot of the cluster. It is not modified once published.
type clusterState struct {
	unknown   bool
	addresses map[ingress]datum
}

// facts is one combination of inputs that a pass may have planned from. wan is "" while unknown.
type facts struct {
	*revision
	cluster clusterState
	wan     string
}

// wish is what the facts ask for at one name and provider.
type wish struct {
	team  string
	sets  []datum
	adopt record.Type
	// frozen says why nothing at the name may change. unsure is true if its address is not known.
	frozen string
	unsure bool
}

func (w wish) wants(typ record.Type) bool {
	return slices.ContainsFunc(w.sets, func(d datum) bool { return d.typ == typ })
}

func (f facts) wish(at slot) wish {
	w := wish{team: f.holder(at.label)}
	file := f.teams[w.team]
	switch {
	case at.label == ignoredLabel:
		return wish{frozen: "the name is ignored"}
	case file == nil && f.exclusive:
		return wish{frozen: "the name is granted to no team"}
	case file == nil:
		return w
	}
	e, declared := file.entries[at]
	switch {
	case file.broken:
		w.frozen = "its team's file is broken"
	case file.strategy == "Disabled":
		w.frozen = "its team is Disabled"
	case e.invalid, e.from != "" && e.from != "wan" && e.from != w.team:
		w.frozen = "its record is refused"
	}
	object, exists := f.cluster.addresses[ingress{w.team, at.label}]
	switch {
	case e.from == "wan" && f.wan != "":
		e.datum = datum{record.A, f.wan}
	case e.from == w.team && !f.cluster.unknown:
		e.datum = object
	}
	if w.unsure = declared && e.typ == ""; e.typ != "" {
		w.sets = append(w.sets, e.datum)
	}
	if e.adopt {
		w.adopt = e.typ
	}
	if file.discovers && (!declared || e.typ == record.TXT) {
		w.unsure = f.cluster.unknown || exists && (object.typ == "" || declared && object.typ == record.CNAME)
		if exists && !w.unsure {
			w.sets = append(w.sets, object)
		}
	}
	return w
}

// window is the oldest of each input that a pass may still use, as indexes into the history.
type window struct{ merged, cluster, wan int }

// history is all that was merged, and all that the sources said.
type history struct {
	merged   []*revision
	clusters []clusterState
	wans     []string
}

// objection returns "" if judge accepts any facts in the window, and else what it says of the newest.
func (h *history) objection(from window, judge func(facts) string) string {
	objection := "no usable commit is merged"
	for _, r := range h.merged[from.merged:] {
		if r.brokenPolicy {
			continue
		}
		for _, cluster := range h.clusters[from.cluster:] {
			for _, wan := range h.wans[from.wan:] {
				if objection = judge(facts{r, cluster, wan}); objection == "" {
					return ""
				}
			}
		}
	}
	return objection
}

// sameHolders reports whether two labels have had the same holder in every merged commit.
func (h *history) sameHolders(a, b string) bool {
	return !slices.ContainsFunc(h.merged, func(r *revision) bool { return r.holder(a) != r.holder(b) })
}
