package causes

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/state"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// maxEdits bounds the edits that pile up while a target cannot be read or written. The oldest is dropped.
const maxEdits = 100

// Pass is what the tracker needs to know of a finished pass.
type Pass struct {
	// Move is the syncer.Move.Number of the commit that it worked from. Zone, Sources and Memory are what it planned from.
	Move    int
	Zone    *zones.Zone
	Sources render.Sources
	Memory  reconcile.Memory
	// Tried has the changes that it tried, and Left is what it left to do.
	Tried []reconcile.Change
	Left  *reconcile.Plan
	// Standings says how each set that is desired or ours stands after it. It is nil if the zone could not be read back.
	Standings func() []reconcile.Standing
	// Part is given if the pass planned only some names, and all other sets are as they were after the target's last pass.
	Part *Part
}

// Part has the desired sets of some names. Before are those of the last pass, of which only the keys count.
type Part struct {
	Before, After []reconcile.Standing
}

// trail is what is known of why one target may differ from what is desired.
type trail struct {
	target reconcile.Target
	// saved is the stored form of the rest, or nil. It can be read while a pass holds the lock.
	saved atomic.Pointer[state.Trail]

	mu sync.Mutex
	// edits are oldest first. unsure is true if some may be missing.
	edits   []*edit
	unsure  bool
	sourced digests
	pinned  map[record.Name]bool
}

// add takes the edits of a new commit in force.
func (t *trail) add(edits []*edit, guessed bool) {
	if len(edits) == 0 && !guessed {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.save()
	for _, next := range edits {
		for _, earlier := range t.edits {
			for key := range earlier.sets {
				if next.mends(key.Name) {
					next.sets[key] = true
				}
			}
		}
		t.edits = append(t.edits, next)
	}
	t.unsure = t.unsure || guessed || len(t.edits) > maxEdits
	t.edits = t.edits[max(0, len(t.edits)-maxEdits):]
}

// record returns the origin of each change that was tried, leaving approvals aside, and forgets what is now live.
func (t *trail) record(pass Pass) []Origin {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.save()
	edits := t.editsUpTo(pass.Move)
	for _, edit := range edits {
		if edit.after != nil {
			edit.complete(pass, t.sourced)
		}
	}
	origins := make([]Origin, len(pass.Tried))
	for i := range pass.Tried {
		origins[i] = t.originOf(&pass.Tried[i], edits, pass)
	}
	if pass.Standings != nil {
		t.settle(pass)
	}
	return origins
}

// editsUpTo leaves out the edits of a commit that came during the pass.
func (t *trail) editsUpTo(move int) []*edit {
	if later := slices.IndexFunc(t.edits, func(e *edit) bool { return e.move > move }); later >= 0 {
		return t.edits[:later]
	}
	return t.edits
}

func (t *trail) originOf(change *reconcile.Change, edits []*edit, pass Pass) Origin {
	if change.PinExpired || t.pinned[change.Name] {
		return Origin{Cause: report.CausePinExpired}
	}
	for _, edit := range slices.Backward(edits) {
		// A commit that only restates what was live, as in moving a name to another source, does not explain a later hand edit.
		if edit.lists(change.Key) && !change.Drift {
			return Origin{Cause: report.CauseMerge, PullLink: edit.pull}
		}
	}
	_, vanished := pass.Memory.Vanished[change.Key]
	switch deletes := change.Action == reconcile.Delete; {
	case change.Drift:
	case deletes && (t.sourced.has(change.Key) || t.sourced == nil && vanished):
		return Origin{Cause: report.CauseSource}
	case !deletes && change.From != "":
		if !t.sourced.gave(change.After) {
			return Origin{Cause: movedSource(change, pass)}
		}
	case t.unsure:
		return Origin{Cause: report.CauseMerge}
	}
	return Origin{Cause: report.CauseDrift}
}

// movedSource says whether it is the WAN IP or a cluster that has given a set new content.
func movedSource(change *reconcile.Change, pass Pass) report.Cause {
	for _, rec := range pass.Zone.RecordsAt(change.Name) {
		if members := rec.From.Members(); rec.At == change.At && len(members) == 1 && members[0].WAN {
			return report.CauseWAN
		}
	}
	if change.Action != reconcile.Update {
		return report.CauseSource
	}
	// A pool or a discovered set may have the WAN IP among its addresses.
	follows := slices.ContainsFunc(pass.Zone.RecordsAt(change.Name), func(rec *zones.Record) bool {
		return slices.ContainsFunc(rec.From.Members(), func(member zones.Source) bool { return member.WAN })
	}) || slices.ContainsFunc(pass.Zone.Rules, func(rule *zones.Rule) bool {
		return rule.At == change.At && rule.Target != nil && rule.Target.WAN
	})
	gained := func(value string) bool {
		return slices.Contains(change.After.Values, value) && !slices.Contains(change.Before.Values, value)
	}
	if follows && (gained(pass.Sources.WAN.V4.String()) || gained(pass.Sources.WAN.V6.String())) {
		return report.CauseWAN
	}
	return report.CauseSource
}

// settle forgets what the pass found or made as desired.
func (t *trail) settle(pass Pass) {
	if pass.Part != nil && t.sourced != nil && len(t.edits) == 0 && len(t.pinned) == 0 && !t.unsure {
		t.sourced = t.sourced.replacing(slices.Concat(pass.Part.Before, pass.Part.After), t.digestsAfter(pass.Part.After, true))
		return
	}
	hasSources := len(pass.Zone.Rules) > 0 || slices.ContainsFunc(pass.Zone.Records, func(rec *zones.Record) bool { return rec.From != nil })
	if !hasSources && len(t.edits) == 0 && len(t.sourced) == 0 && len(t.pinned) == 0 && len(pass.Left.Pins) == 0 && !t.unsure {
		return
	}
	standings := pass.Standings()
	// open says of each set whether it is yet to become as desired. A key with no type says that of any address at its name.
	open, openNames := make(map[record.Key]bool, len(standings)), map[record.Name]bool{}
	for i := range standings {
		set := &standings[i]
		open[set.Key] = !isSettled(set)
		if anyAddress := (record.Key{Name: set.Name}); set.Type.IsAddress() {
			open[anyAddress] = open[anyAddress] || open[set.Key]
		}
		if open[set.Key] {
			openNames[set.Name] = true
		}
	}
	t.settleEdits(pass, open)
	if t.unsure {
		t.noteUnexplained(standings)
	}
	t.sourced = t.digestsAfter(standings, hasSources)

	maps.DeleteFunc(t.pinned, func(name record.Name, _ bool) bool { return !openNames[name] })
	for _, pin := range pass.Left.Pins {
		t.pin(pin.Name)
	}
}

func isSettled(set *reconcile.Standing) bool {
	return set.Change == nil && set.Wanted != nil && set.Live.Same(set.Wanted) && set.State != reconcile.SetConflict
}

func (t *trail) pin(name record.Name) {
	if t.pinned == nil {
		t.pinned = map[record.Name]bool{}
	}
	t.pinned[name] = true
}

func (t *trail) settleEdits(pass Pass, open map[record.Key]bool) {
	isDone := func(key record.Key, _ bool) bool {
		if isOpen, planned := open[key]; planned {
			return !isOpen
		}
		// The set is neither desired nor live, unless it waits for its source or its team is not planned at all.
		waits := slices.ContainsFunc(pass.Zone.RecordsAt(key.Name), func(rec *zones.Record) bool {
			return rec.Key() == key && rec.Providers.Has(t.target.Provider)
		})
		return !waits && pass.Zone.Members[pass.Zone.Holder(key.Name)].Strategy != zones.Disabled
	}
	for _, edit := range t.editsUpTo(pass.Move) {
		maps.DeleteFunc(edit.sets, isDone)
	}
	t.edits = slices.DeleteFunc(t.edits, func(e *edit) bool { return len(e.sets) == 0 && e.after == nil })
}

// noteUnexplained makes up for edits that were lost, as after a start with no saved state. It puts the declared sets that
// still differ into one edit with no pull request. Those then count as a merge, and whatever differs later as drift.
func (t *trail) noteUnexplained(standings []reconcile.Standing) {
	unexplained := &edit{guessed: true, sets: map[record.Key]bool{}}
	for i := range standings {
		set := &standings[i]
		if !isSettled(set) && set.From == "" && set.State != reconcile.SetLingering && !t.sourced.has(set.Key) {
			unexplained.sets[set.Key] = true
		}
	}
	t.unsure = false
	if len(unexplained.sets) > 0 {
		t.edits = slices.Insert(t.edits, 0, unexplained)
	}
}

// digestsAfter returns the digests of the sets that follow a source, or that did and are still live.
func (t *trail) digestsAfter(standings []reconcile.Standing, hasSources bool) digests {
	next := digests{}
	for i := range standings {
		switch set := &standings[i]; {
		case set.Wanted == nil:
			if entry, found := t.sourced.find(set.Key); found || t.sourced == nil && set.State == reconcile.SetLingering {
				next = append(next, max(entry, keyDigest(set.Key)))
			}
		case set.From == "":
		case isSettled(set) || t.sourced.gave(set.Wanted):
			next = append(next, setDigest(set.Wanted))
		default:
			next = append(next, keyDigest(set.Key)|moved)
		}
	}
	if len(next) == 0 && !hasSources {
		return nil
	}
	slices.Sort(next)
	return next
}

// save is called with the lock held.
func (t *trail) save() {
	saved := &state.Trail{
		Zone: t.target.Zone, Provider: t.target.Provider,
		Unsure: t.unsure, Sourced: t.sourced.bytes(), Pinned: slices.Sorted(maps.Keys(t.pinned)),
	}
	for _, edit := range t.edits {
		if len(edit.sets) == 0 {
			continue
		}
		sets := make([]string, 0, len(edit.sets))
		for key := range edit.sets {
			sets = append(sets, key.String())
		}
		slices.Sort(sets)
		saved.Edits = append(saved.Edits, state.Edit{PullLink: edit.pull, Sets: sets})
	}
	t.saved.Store(saved)
}

func (t *trail) dropGuesses() {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.save()
	t.unsure = false
	t.edits = slices.DeleteFunc(t.edits, func(e *edit) bool { return e.guessed })
}

// restore adds a saved trail. Where this process knows better already, that stays.
func (t *trail) restore(saved state.Trail) {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.save()
	t.unsure = t.unsure || saved.Unsure
	if t.sourced == nil {
		t.sourced = parseDigests(saved.Sourced)
	}
	for _, name := range saved.Pinned {
		t.pin(name)
	}
	var edits []*edit
	for _, old := range saved.Edits {
		restored := &edit{pull: old.PullLink, sets: make(map[record.Key]bool, len(old.Sets))}
		for _, text := range old.Sets {
			name, typ, _ := strings.Cut(text, " ")
			restored.sets[record.Key{Name: record.Name(name), Type: record.Type(typ)}] = true
		}
		edits = append(edits, restored)
	}
	t.edits = append(edits, t.edits...)
}
