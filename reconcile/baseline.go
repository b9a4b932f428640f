package reconcile

import (
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile/internal/byname"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones/record"
)

// A target whose sources or listing have changed at a few names need not be planned whole again. The ordinary planner is run on
// just those names, with their marks and pins, once as they were and once as they are. The difference between those two small
// plans is then made to the last plan. That is called a partial step, and it gives the plan that Step would.
//
// For example, the last plan of 10,000 sets is empty, and the Ingress shop moves. As it was, shop needs nothing. As it is, shop
// needs an update. So the new plan is the last one with that update.
//
// A partial step never judges a deletion, because the guard needs the whole zone. If one of the names has a set that is not
// wanted, or anything else that bears on other names, the target is planned whole. So it is after each commit.

const (
	// maxChangedNames is the most names at which two listings may differ for a partial step. Each set has a mark too.
	maxChangedNames = 400
	// maxDueChanges is the most that a whole step may write and still leave a baseline, which would keep them all in memory.
	maxDueChanges = 40
)

// Baseline is what a step leaves for the next one to plan in part from. It is never modified.
type Baseline struct {
	// in has only the fields that a partial step needs to be as they were. Its Memory is the one that the step returned.
	in       StepInput
	live     *Listing
	rendered *render.Baseline
	plan     *Plan
	// until is when the plan changes by itself, or zero.
	until time.Time
	// size is the most that the zone can come to under its quota.
	size int
	// counting is true if the guard has anything to count. No set may then come or go, as that would change the teams' shares.
	counting bool
}

// StepFrom is Step for a caller that plans one target again and again. live takes the place of in.Live, and is nil after a failed
// read. last is nil or the Baseline that an earlier call for the target returned, and the result is the same with or without it.
// The Baseline that it returns is nil if the next step has to be whole.
//
// Limits cannot be compared, so that holds only while they stay the same. A limit that the provider has learned since the last whole
// step reaches the unchanged names with the next.
func StepFrom(last *Baseline, in StepInput, live *Listing) (*Plan, Memory, *Baseline) {
	if in.ReadErr != nil {
		plan, memory := Step(in)
		return plan, memory, nil
	}
	if next := last.stepInPart(in, live); next != nil {
		return next.plan, next.in.Memory, next
	}
	in.Live = live.Sets()
	desired, rendered := render.VettedWithBaseline(in.Zone, in.Provider, in.Limits.Public, in.Sources)
	p := newPlanner(in, desired)
	p.planAll()
	return p.plan, p.next, p.baseline(in.Memory, rendered, live)
}

// isOrdinary reports whether nothing in the input makes one name's plan depend on other names, or on other commits or targets.
func (in *StepInput) isOrdinary() bool {
	tiesNames := in.Limits.Overlay || in.Limits.AliasedName != nil
	unsure := in.Unverified || in.Memory.Incomplete || in.Memory.Loss != NoLoss
	writable := CheckOwnership(in.Zone.Setting, in.Provider, &in.Limits) == nil
	return writable && !tiesNames && !unsure && len(in.Later) == 0 && len(in.Elsewhere) == 0
}

// baseline is called after a whole step, and is given the memory that it began with.
func (p *planner) baseline(given Memory, rendered *render.Baseline, live *Listing) *Baseline {
	due, deletes := 0, false
	for i := range p.plan.Changes {
		if change := &p.plan.Changes[i]; change.Due() {
			due++
			deletes = deletes || change.Action == Delete
		}
	}
	if rendered == nil || !p.in.isOrdinary() || due > maxDueChanges || deletes || p.hasTidyingUp() {
		return nil
	}
	// The next step gets the memory that this one returns, and must come to the same plan with that.
	counting := p.counts()
	if p.warnsOfFormerFiles() || !maps.Equal(given.Gifts, p.next.Gifts) || counting && !sameZoneAndMemory(given, p.next) {
		return nil
	}
	b := &Baseline{
		in:   StepInput{Zone: p.zone, MayLag: p.in.MayLag, Memory: p.next, Approved: p.in.Approved, DeleteAfter: p.in.DeleteAfter},
		live: live, rendered: rendered, plan: p.plan, until: p.nextExpiry(), size: p.greatestSize(), counting: counting,
	}
	if b.nearsQuota(&p.in.Limits) {
		return nil
	}
	return b
}

// warnsOfFormerFiles reports whether the plan has a warning that only the first step after a commit or a start gives.
func (p *planner) warnsOfFormerFiles() bool {
	return slices.ContainsFunc(p.plan.Problems, func(problem record.Problem) bool { return problem.Code == record.CodeProxyKept })
}

// hasTidyingUp reports whether the listing has unused marks, expired pins or external-dns's markers.
func (p *planner) hasTidyingUp() bool {
	return len(p.plan.unusedMarks) > 0 || len(p.pins.sets) > len(p.plan.Pins) || len(p.registry.external.byName) > 0
}

// counts reports whether the step has found a set of ours that is not wanted, or remembers one.
func (p *planner) counts() bool {
	deletes := slices.ContainsFunc(p.plan.Changes, func(c Change) bool { return c.Action == Delete })
	return deletes || len(p.unwanted) > 0 || !sameZoneAndMemory(p.next, Memory{Zone: p.zone, Gifts: p.next.Gifts, Pinned: p.next.Pinned})
}

func sameZoneAndMemory(a, b Memory) bool { return a.Zone == b.Zone && a.Same(b) }

// nextExpiry returns when the first pin, freeze, grace period or counted deletion ends, or zero if there is none.
func (p *planner) nextExpiry() (first time.Time) {
	ends := []time.Time{p.plan.ReplanAt()}
	for _, since := range p.next.Vanished {
		ends = append(ends, since.Add(p.in.DeleteAfter))
	}
	for _, at := range p.next.Deleted {
		ends = append(ends, at.Add(guardWindow))
	}
	for _, end := range ends {
		if end.After(p.in.Now) && (first.IsZero() || end.Before(first)) {
			first = end
		}
	}
	return first
}

// greatestSize counts the live sets, and each change as if it took nothing away. What the quota refused counts as filling it.
func (p *planner) greatestSize() (size int) {
	quota := p.in.Limits.QuotaOf(p.zone.Name)
	for i := range p.in.Live {
		size += quota.SizeOf(&p.in.Live[i])
	}
	for i := range p.plan.Changes {
		size += quota.SizeOf(p.plan.Changes[i].After) + quota.SizeOf(p.plan.Changes[i].mark.After)
	}
	if p.overQuota {
		size += quota.Max
	}
	return size
}

// nearsQuota reports whether the quota may have a say in the plan.
func (b *Baseline) nearsQuota(limits *provider.Limits) bool {
	quota := limits.QuotaOf(b.in.Zone.Name)
	return quota.Max > 0 && (quota.Unlisted+b.size)*100 >= quota.Max*fillingPercent
}

// holdsFor reports whether an input differs from the baseline's only in its sources and its listing. b may be nil.
func (b *Baseline) holdsFor(in *StepInput) bool {
	return b != nil && in.isOrdinary() && (b.until.IsZero() || in.Now.Before(b.until)) &&
		in.Zone == b.in.Zone && in.MayLag == b.in.MayLag && in.DeleteAfter == b.in.DeleteAfter &&
		sameZoneAndMemory(in.Memory, b.in.Memory) && maps.Equal(in.Approved, b.in.Approved)
}

// stepInPart returns the next baseline, which has the plan, or nil if the step has to be whole.
func (b *Baseline) stepInPart(in StepInput, live *Listing) *Baseline {
	if !b.holdsFor(&in) {
		return nil
	}
	relisted, known := b.relistedKeys(live)
	if !known {
		return nil
	}
	var names []record.Name
	for _, key := range relisted {
		names = append(names, key.Name)
	}
	part := b.rendered.Part(in.Sources, names)
	if part == nil {
		return nil
	}
	needed := b.namesBehind(part, relisted, live)
	before, after := planPart(in, part.Before, b.live.AtEach(needed)), planPart(in, part.After, live.AtEach(needed))
	if !before.isConfined() || !after.isConfined() {
		return nil
	}
	if b.counting && (part.Reshaped || !countTheSame(before, after)) {
		return nil
	}
	plan, fits := b.plan.withPart(part.Names, before.plan, after.plan)
	if !fits {
		return nil
	}
	next := *b
	next.live, next.rendered, next.plan, next.size = live, part.Next, plan, b.size-before.greatestSize()+after.greatestSize()
	if next.nearsQuota(&in.Limits) {
		return nil
	}
	return &next
}

// relistedKeys returns the sets that a listing has otherwise than the baseline's. A changed mark stands for its set, and any other
// changed name has no type. known is false if there are too many, or if a pin or a mark that cannot be read is among them.
func (b *Baseline) relistedKeys(live *Listing) (keys []record.Key, known bool) {
	names, domain := live.ChangedSince(b.live), b.in.Zone.MarkDomain()
	if len(names) > maxChangedNames {
		return nil, false
	}
	for _, name := range names {
		if !name.Within(domain) {
			keys = append(keys, record.Key{Name: name})
			continue
		}
		for _, mark := range slices.Concat(b.live.At(name), live.At(name)) {
			_, key, ok := parseMark(&mark)
			if !ok || markName(key, domain) != name {
				return nil, false
			}
			keys = append(keys, key)
		}
	}
	return keys, true
}

// namesBehind returns, sorted, the names whose live sets bear on the plan of a part: its own, and those of their marks and pins.
func (b *Baseline) namesBehind(part *render.Part, relisted []record.Key, live *Listing) []record.Name {
	keys := slices.Clone(relisted)
	for _, name := range part.Names {
		keys = append(keys, record.Key{Name: name}, record.Key{Name: name, Type: record.ALIAS}) // a discovered CNAME may be planned as that
	}
	for _, want := range slices.Concat(part.Before.Records, part.After.Records) {
		keys = append(keys, want.Key())
	}
	for _, set := range slices.Concat(b.live.AtEach(part.Names), live.AtEach(part.Names)) {
		keys = append(keys, set.Key())
	}
	return withMarksAndPins(b.in.Zone.Name, keys)
}

// withMarksAndPins returns, sorted, the names of some sets, of their pins, and of the marks of those that have a type.
func withMarksAndPins(zone record.Name, keys []record.Key) (names []record.Name) {
	for _, key := range keys {
		names = append(names, key.Name, PinKey(zone, key.Name).Name)
		if key.Type != "" {
			names = append(names, markName(key, markDomain(zone)))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// planPart plans some names as if the zone had no others, and no past.
func planPart(in StepInput, desired *render.Desired, live []record.Set) *planner {
	in.Live, in.Memory = live, Memory{Zone: in.Zone, Gifts: in.Memory.Gifts, Pinned: in.Memory.Pinned}
	p := newPlanner(in, desired)
	p.planAll()
	return p
}

// isConfined reports whether the plan of a part has nothing to tell the rest of the plan, or the memory.
func (p *planner) isConfined() bool {
	inventory := &p.plan.inventory
	return !p.counts() && !p.hasTidyingUp() && !p.overQuota && len(p.pins.sets) == 0 && len(p.next.Pinned) == 0 &&
		maps.Equal(p.next.Gifts, p.in.Memory.Gifts) && len(inventory.unwanted) == 0 && len(inventory.oursBesideRefused) == 0
}

// countTheSame reports whether the same sets are live in two plans of a part, and the same ones are ours. A foreign set matters to
// the guard too, if it stands where a deletion is remembered.
func countTheSame(a, b *planner) bool {
	sameKeys := func(a, b []*record.Set) bool {
		return slices.EqualFunc(a, b, func(a, b *record.Set) bool { return a.Key() == b.Key() })
	}
	return sameKeys(a.live, b.live) && maps.EqualFunc(a.owned, b.owned, sameKeys)
}

// withPart returns the plan with the difference between two plans of some sorted names made to it. fits is false if it lacks
// something that the older of them has and the newer has not.
func (p *Plan) withPart(names []record.Name, before, after *Plan) (_ *Plan, fits bool) {
	next := *p
	inPart := func(change Change) bool {
		_, found := slices.BinarySearch(names, change.Name)
		return found
	}
	next.Changes = append(slices.DeleteFunc(slices.Clone(p.Changes), inPart), after.Changes...)
	slices.SortStableFunc(next.Changes, func(a, b Change) int { return a.Key.Compare(b.Key) })

	next.Records = maps.Clone(p.Records)
	for team, count := range before.Records {
		next.Records[team] -= count
	}
	for team, count := range after.Records {
		next.Records[team] += count
	}
	maps.DeleteFunc(next.Records, func(_ string, count int) bool { return count == 0 })

	next.inventory.wanted = p.inventory.wanted.With(names, after.inventory.wanted)
	var problemsFit, waitingFits bool
	next.Problems, problemsFit = withDifference(p.Problems, before.Problems, after.Problems)
	next.Waiting, waitingFits = withDifference(p.Waiting, before.Waiting, after.Waiting)
	return &next, problemsFit && waitingFits
}

// withDifference takes from whole what before has more often than after, and adds what after has more often. fits is false if
// whole lacks something that is to be taken.
func withDifference[T comparable](whole, before, after []T) (_ []T, fits bool) {
	if slices.Equal(before, after) {
		return whole, true
	}
	toTake := map[T]int{}
	for _, item := range before {
		toTake[item]++
	}
	take := func(item T) bool {
		if toTake[item] == 0 {
			return false
		}
		toTake[item]--
		return true
	}
	added := slices.DeleteFunc(slices.Clone(after), take)
	kept := slices.DeleteFunc(slices.Clone(whole), take)
	return append(kept, added...), !slices.ContainsFunc(before, take)
}

// ReplannedSince returns, sorted, the names that partial steps have planned again since an older plan of the target. At all other
// names, the two want the same. known is false if there has been a whole step between them.
func (p *Plan) ReplannedSince(older *Plan) (names []record.Name, known bool) {
	return p.inventory.wanted.ReplacedSince(older.inventory.wanted)
}

func recordsByName(sorted []render.Record) byname.List[render.Record] {
	return byname.New(sorted, func(rec *render.Record) record.Name { return rec.Name })
}
