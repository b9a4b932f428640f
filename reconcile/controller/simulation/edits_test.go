package simulation

import (
	"maps"
	"slices"

	"github.com/zonegate/zonegate/zones/record"
)

// Each of these makes its random choices from the tip, and returns an edit that makes none.

func (w *world) anyEdit() edit {
	return pick(w,
		w.changeValues, w.changeValues, w.addRecords, w.addRecords, w.removeFew, w.removeMany, w.removeMany, w.removeEverywhere,
		w.replaceAll, w.revert, w.moveGrant, w.retireTeam, w.toggleDiscovery, w.toggleFile, w.splitZone, w.dropApprovals,
	)()
}

// someLabel favours the first team, which has the most.
func (w *world) someLabel() string { return pick(w, w.labels[0], pick(w, w.labels...)) }

// some returns up to n of the hosts, at random.
func (w *world) some(n int, hosts []*host) []*host {
	w.random.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	return hosts[:min(n, len(hosts))]
}

func under(label string, z *zone) func(*host) bool {
	return func(h *host) bool { return h.label == label && (z == nil || h.parent == z) }
}

func declare(records map[*host]declaration) edit {
	return func(e *estate) { maps.Copy(e.records, records) }
}

func remove(hosts []*host) edit {
	return func(e *estate) {
		for _, h := range hosts {
			delete(e.records, h)
		}
	}
}

func both(first, second edit) edit {
	return func(e *estate) {
		first(e)
		second(e)
	}
}

func isPlain(h *host) bool { return !h.delegation && !h.contested }

func (w *world) changeValues() edit {
	records := map[*host]declaration{}
	for _, h := range w.some(pick(w, 1, 2, 400), w.tip.estate.hosts(isPlain)) {
		records[h] = w.newDeclaration()
	}
	return declare(records)
}

func (w *world) addRecords() edit {
	records := map[*host]declaration{}
	label, z := w.someLabel(), pick(w, w.zones...)
	for range pick(w, 1, 2, 5) {
		records[w.newHost("r", label, z)] = w.newDeclaration()
	}
	return declare(records)
}

func (w *world) removeFew() edit { return remove(w.some(pick(w, 1, 2), w.tip.estate.hosts(anyHost))) }

func (w *world) removeMany() edit {
	return remove(w.some(pick(w, 3, 4, 400), w.tip.estate.hosts(under(w.someLabel(), pick(w, w.zones...)))))
}

// removeEverywhere stays within each zone's limits, and may pass the team's.
func (w *world) removeEverywhere() edit {
	var hosts []*host
	byZone := map[*zone]int{}
	for _, h := range w.tip.estate.hosts(under(w.labels[0], nil)) {
		if byZone[h.parent] < 2 {
			byZone[h.parent]++
			hosts = append(hosts, h)
		}
	}
	return remove(hosts)
}

// replaceAll replaces a team's sets with more new ones, beside which the deletions will look few.
func (w *world) replaceAll() edit {
	old := w.tip.estate.hosts(under(w.labels[0], nil))
	records, begun := map[*host]declaration{}, map[*zone]bool{}
	for _, h := range old {
		records[w.newHost("r", h.label, h.parent)] = declaration{datum: w.newAddress()}
		if !begun[h.parent] {
			records[w.newHost("r", h.label, h.parent)] = declaration{datum: w.newAddress()}
			begun[h.parent] = true
		}
	}
	return both(remove(old), declare(records))
}

// revert brings back the records of an earlier merge, or only some of them.
func (w *world) revert() edit {
	earlier := w.merges[max(0, len(w.merges)-2-w.random.IntN(2))]
	records := maps.Clone(earlier.records)
	maps.DeleteFunc(records, func(h *host, _ declaration) bool { return h.delegation })
	if w.oneIn(2) {
		return func(e *estate) { e.records = maps.Clone(records) }
	}
	for _, h := range w.some(2, earlier.hosts(anyHost)) {
		delete(records, h)
	}
	return declare(records)
}

func dropRecords(e *estate, label string) {
	maps.DeleteFunc(e.records, func(h *host, _ declaration) bool { return h.label == label })
}

// moveGrant gives the spare label to another team, or to none. Its records may go with it.
func (w *world) moveGrant() edit {
	to, withRecords := pick(w, append(w.tip.estate.teamNames(), "")...), w.oneIn(3)
	return func(e *estate) {
		delete(e.holders, spare)
		if _, exists := e.teams[to]; exists {
			e.holders[spare] = to
		}
		if !withRecords {
			dropRecords(e, spare)
		}
	}
}

func (w *world) retireTeam() edit {
	name := "team-" + w.someLabel()
	return func(e *estate) {
		if len(e.teams) == 1 {
			return
		}
		for _, label := range e.labelsOf(name) {
			delete(e.holders, label)
			dropRecords(e, label)
		}
		delete(e.teams, name)
		e.approvals = slices.DeleteFunc(e.approvals, func(a *approval) bool { return a.file == name })
	}
}

func (w *world) editTeam(change func(*team)) edit {
	name := pick(w, w.tip.estate.teamNames()...)
	return func(e *estate) {
		if settings, exists := e.teams[name]; exists {
			change(&settings)
			e.teams[name] = settings
		}
	}
}

func (w *world) toggleDiscovery() edit {
	return w.editTeam(func(t *team) { t.discovers = !t.discovers })
}

func (w *world) toggleFile() edit {
	for _, settings := range w.tip.estate.teams {
		if settings.broken {
			return mend
		}
	}
	return w.editTeam(func(t *team) { t.broken = true })
}

func mend(e *estate) {
	e.brokenPolicy = false
	for name, settings := range e.teams {
		settings.broken = false
		e.teams[name] = settings
	}
}

// splitZone takes the next step towards a child zone.
func (w *world) splitZone() edit {
	parent := w.zones[0]
	if w.byName[parent.child.name] == nil {
		w.addHost(&host{name: parent.child.name, label: childLabel, parent: parent, delegation: true})
	}
	delegation := w.byName[parent.child.name]
	return func(e *estate) {
		e.split = min(e.split+1, delegated)
		if e.split == delegated {
			e.records[delegation] = declaration{datum: datum{typ: record.NS, value: "ns.example.net."}}
		}
	}
}

func (w *world) dropApprovals() edit { return func(e *estate) { e.approvals = nil } }
