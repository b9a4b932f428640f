package controller_test

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile/internal/partialtest"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

const us, rival = "prod", "staging"

// mishap is what befalls one write.
type mishap string

const (
	unharmed    mishap = "unharmed"
	failed      mishap = "failed"
	refused     mishap = "refused"
	stalled     mishap = "stalled"
	replyLost   mishap = "reply lost"
	timedOut    mishap = "timed out after success"
	interrupted mishap = "raced by a foreigner"
)

// simProvider is a provider that judges each edit made through it. The simulation's lock guards it.
type simProvider struct {
	sim               *simulation
	name              string
	memory            *providertest.Memory
	atomic, versioned bool
	reads             link
	mishaps           []mishap
	// front is what the controller is given.
	front provider.Provider

	live map[record.Key]datum
	// marks holds each set's marked owner, and theirs the sets that someone else wrote last.
	marks  map[record.Key]string
	theirs map[record.Key]bool
	pass   simPass
}

// simPass is what happened since a pass last read the zone.
type simPass struct {
	window window
	seen   map[record.Key]datum
	made   []provider.Edit
	// declined and troubled are true after a definite no, and after any injected fault.
	declined, troubled bool
	// overlaid holds the foreign sets that appeared just before our mark, which must be taken back.
	overlaid map[record.Key]bool
}

func markFor(owner string, key record.Key) record.Set {
	sum := sha256.Sum256([]byte(key.String()))
	hash := strings.ToLower(base32.HexEncoding.WithPadding(base32.NoPadding).EncodeToString(sum[:16]))
	return record.NewSet(record.Name(hash+"._zonegate."+simZone), record.TXT, 3600,
		fmt.Sprintf("v=zonegate1 owner=%s name=%s type=%s", owner, key.Name, key.Type))
}

// subjectOf returns the set that an edit is about, and whether it edits that set's mark.
func subjectOf(edit provider.Edit) (key record.Key, isMark bool) {
	if !strings.Contains(string(edit.Key().Name), "._zonegate.") {
		return edit.Key(), false
	}
	mark := edit.After
	if mark == nil {
		mark = edit.Before
	}
	_, rest, _ := strings.Cut(mark.Values[0], " name=")
	name, typ, _ := strings.Cut(rest, " type=")
	return record.Key{Name: record.Name(name), Type: record.Type(typ)}, true
}

func (p *simProvider) Limits() provider.Limits { return p.memory.Limits() }

func (p *simProvider) Look(ctx context.Context, zone record.Name, request partialtest.Request) (partialtest.Snapshot, error) {
	if request == partialtest.Version && !p.versioned {
		return partialtest.Snapshot{}, nil
	}
	if err := p.reads.call(ctx); err != nil {
		return partialtest.Snapshot{}, err
	}
	p.sim.mu.Lock()
	defer p.sim.mu.Unlock()
	if isUnsupportedNow(request, p.sim.seed, zone) {
		p.sim.count("unsupported read")
		return partialtest.Snapshot{}, errors.ErrUnsupported
	}
	p.sim.count(string(request))
	p.observed()
	return snapshotOf(ctx, p.memory, zone, p.versioned)
}

func (p *simProvider) Misused(err error) {
	p.sim.mu.Lock()
	defer p.sim.mu.Unlock()
	p.sim.violate("%s: %v", p.name, err)
}

// observed ends one pass's writes and begins the next's. A pull request's plan reads at any time, and does not count.
// A read by name counts as one of the whole zone, so a write at a name that the pass has not read has no excuse.
func (p *simProvider) observed() {
	if p.sim.proposed && !calledByPass() {
		return
	}
	for key := range p.pass.overlaid {
		if !p.pass.troubled && p.marks[key] == us && p.theirs[key] {
			p.sim.violate("%s: our mark was left on the foreign %s", p.name, key)
		}
	}
	p.pass = simPass{window: p.sim.window, seen: maps.Clone(p.live), overlaid: map[record.Key]bool{}}
}

func calledByPass() bool {
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	for {
		frame, more := frames.Next()
		if found := strings.HasSuffix(frame.Function, "(*pass).run"); found || !more {
			return found
		}
	}
}

func (p *simProvider) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	m, err := p.write(ctx, zone, edits)
	if m == stalled || m == timedOut {
		<-ctx.Done()
	}
	return err
}

func (p *simProvider) write(ctx context.Context, zone record.Name, edits []provider.Edit) (mishap, error) {
	p.sim.mu.Lock()
	defer p.sim.mu.Unlock()
	m := unharmed
	if len(p.mishaps) > 0 {
		m, p.mishaps = p.mishaps[0], p.mishaps[1:]
	}
	if m != unharmed {
		p.sim.count("write " + string(m))
		p.sim.note("  %s: a write is %s", p.name, m)
		p.pass.troubled = p.pass.troubled || m != interrupted
	}
	switch key, _ := subjectOf(edits[0]); m {
	case failed, stalled:
		return m, provider.ErrUnavailable
	case refused:
		p.pass.declined = true
		return m, provider.ErrRefused
	case interrupted:
		p.putForeign(labelOf(key), numbered(key.Type, 200, len(p.sim.log)), "")
	case unharmed, replyLost, timedOut:
	}
	if err := p.memory.Write(ctx, zone, edits); err != nil {
		p.pass.declined = true
		return m, err
	}
	for _, edit := range edits {
		p.account(edit)
	}
	if m == replyLost || m == timedOut {
		return m, provider.ErrUnavailable
	}
	return m, nil
}

// account judges an edit that took effect, and follows it in the model.
func (p *simProvider) account(edit provider.Edit) {
	key, isMark := subjectOf(edit)
	what := "delete " + key.String()
	switch {
	case isMark && edit.After == nil:
		what = "unmark " + key.String()
	case isMark:
		what = "mark " + key.String()
	case edit.After != nil:
		what = "write " + key.String() + " " + edit.After.Values[0]
	}
	p.sim.note("  %s: %s", p.name, what)
	verb, _, _ := strings.Cut(what, " ")
	p.sim.count(verb)
	if objection := p.objection(edit, key, isMark); objection != "" {
		p.sim.violate("%s: %s: %s", p.name, what, objection)
	}
	p.pass.made = append(p.pass.made, edit)
	_, exists := p.live[key]
	_, seen := p.pass.seen[key]
	switch {
	case isMark && edit.After == nil:
		delete(p.marks, key)
	case isMark:
		if p.marks[key] = us; exists && !seen {
			p.pass.overlaid[key] = true
		} else if exists {
			p.sim.count("adoption")
		}
	case edit.After == nil:
		delete(p.live, key)
		delete(p.theirs, key)
	default:
		p.live[key] = datumOf(edit.After)
		delete(p.theirs, key)
	}
}

func (p *simProvider) objection(edit provider.Edit, key record.Key, isMark bool) string {
	_, exists := p.live[key]
	undoes := func(made provider.Edit) bool {
		return made.Key() == edit.Key() && made.Before.Same(edit.After) && made.After.Same(edit.Before)
	}
	switch {
	case p.marks[key] == rival:
		return "it belongs to the second owner"
	case !isMark && !p.sim.tip.exclusive && p.marks[key] != us:
		return "the set is foreign, or has no mark"
	case isMark && edit.After == nil && exists && !p.theirs[key]:
		return "our set is left with no mark"
	case isMark && edit.After == nil, !p.atomic && p.pass.declined && slices.ContainsFunc(p.pass.made, undoes):
		return ""
	}
	return p.sim.objection(p.pass.window, func(f facts) string { return p.objectionUnder(f, edit, key, isMark) })
}

func (p *simProvider) objectionUnder(f facts, edit provider.Edit, key record.Key, isMark bool) string {
	at := slot{labelOf(key), p.name}
	w := f.wish(at)
	seen, wasSeen := p.pass.seen[key]
	_, exists := p.live[key]
	switch {
	case w.frozen != "":
		return w.frozen
	case w.team != "" && f.teams[w.team].strategy == "DryRun" && !f.approved[at]:
		return "its team is in DryRun, and this is not approved"
	case isMark && !w.wants(key.Type), !isMark && edit.After != nil && !slices.Contains(w.sets, datumOf(edit.After)):
		return fmt.Sprintf("no merged file of the name's holder (%q) asks for it", w.team)
	case isMark && wasSeen && w.adopt != key.Type && !slices.Contains(w.sets, seen), isMark && exists && !wasSeen && p.atomic:
		return "it claims a foreign set"
	case edit.After != nil:
		return ""
	case w.wants(key.Type):
		return "it is still wanted"
	case w.unsure && key.Type != record.TXT:
		return "its source is unknown"
	case len(w.sets) == 0 && !f.approved[at] && p.losses(f, at.label) >= f.maxDeletes:
		return "it is over maxDeletes, and not approved"
	}
	return ""
}

// losses counts this pass's unapproved deletions at names that are to have nothing, and that count for the same team as
// the label. Sets whose grant has moved count for the team that had them.
func (p *simProvider) losses(f facts, label string) (n int) {
	for _, made := range p.pass.made {
		if key, isMark := subjectOf(made); !isMark && made.After == nil {
			at := slot{labelOf(key), p.name}
			if w := f.wish(at); p.sim.sameHolders(at.label, label) && len(w.sets) == 0 && !f.approved[at] {
				n++
			}
		}
	}
	return n
}

func clash(a, b record.Type) bool { return a != b && (a == record.CNAME || b == record.CNAME) }

// putForeign writes as a person at the host would, or with an owner as another installation would.
// Under a mark of ours, it is drift.
func (p *simProvider) putForeign(label string, d datum, owner string) {
	key := keyOf(label, d.typ)
	for other := range p.live {
		if other.Name == key.Name && (clash(other.Type, key.Type) || other == key && owner != "") {
			return
		}
	}
	if p.marks[key] == rival || p.marks[key] != "" && owner != "" {
		return
	}
	p.sim.note("  %s: foreigner %q writes %s %s", p.name, owner, key, d.value)
	p.live[key], p.theirs[key] = d, true
	p.memory.Put(simZone, d.at(label))
	if p.sim.count("foreign write"); owner != "" {
		p.marks[key] = owner
		p.memory.Put(simZone, markFor(owner, key))
		p.sim.count("second owner's write")
	}
}

func (p *simProvider) deleteForeign(key record.Key) {
	p.sim.note("  %s: a foreigner deletes %s", p.name, key)
	if p.marks[key] == rival {
		delete(p.marks, key)
		p.memory.Delete(simZone, new(markFor(rival, key)).Key())
	}
	delete(p.live, key)
	delete(p.theirs, key)
	p.memory.Delete(simZone, key)
}

// shortfall says how the zone differs from the facts. Unless exact, deletions may still be held.
func (p *simProvider) shortfall(f facts, exact bool) string {
	for key := range p.marks {
		if _, exists := p.live[key]; exact && !exists {
			return fmt.Sprintf("%s: the mark of %s is stray", p.name, key)
		}
	}
	for _, label := range simLabels {
		w := f.wish(slot{label, p.name})
		if w.frozen != "" || !exact && (w.team == "" || f.teams[w.team].strategy == "DryRun") {
			continue
		}
		var ours []datum
		blocked := false
		for _, typ := range []record.Type{record.A, record.CNAME, record.TXT} {
			key := keyOf(label, typ)
			d, exists := p.live[key]
			inTheWay := slices.ContainsFunc(w.sets, func(want datum) bool { return clash(want.typ, typ) })
			switch {
			case !exists:
			case w.unsure && typ != record.TXT:
				blocked = blocked || inTheWay
			case p.marks[key] == us, p.marks[key] == "" && f.exclusive:
				ours, blocked = append(ours, d), blocked || inTheWay && !exact
			case inTheWay, w.wants(typ) && (p.marks[key] == rival || w.adopt != typ && !slices.Contains(w.sets, d)):
				blocked = true
			}
		}
		lacking := slices.DeleteFunc(slices.Clone(w.sets), func(d datum) bool { return slices.Contains(ours, d) })
		if !blocked && (len(lacking) > 0 || exact && len(ours) != len(w.sets)) {
			return fmt.Sprintf("%s: %s has %v, want %v", p.name, label, ours, w.sets)
		}
	}
	return ""
}
