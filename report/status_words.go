package report

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report/internal/spell"
)

// Plain spells as escapes the characters of a text that are invisible, or could move the cursor or
// reorder what follows. The result is one line.
func Plain(text string) string { return plain(text) }

// Verdict sums up an installation in one sentence, which contains no text of users. It is Degraded if there is
// no leader, an error or a Degraded team, and Pending if anything else asks for attention.
func (s Status) Verdict() (reconcile.Health, string) {
	v := s.verdict()
	return [...]reconcile.Health{calm: reconcile.Ready, careful: reconcile.Pending, alarmed: reconcile.Degraded}[v.mood], v.sentence()
}

func (s Status) verdict() verdict {
	teams := map[reconcile.Health]int{}
	var held, failed int
	for _, t := range s.Teams {
		teams[t.Health]++
		held += t.Held
	}
	for i := range s.Changes {
		if s.Changes[i].Outcome == reconcile.Failed {
			failed++
		}
	}
	errs, warnings := bySeverity(s.Problems)

	var v verdict
	if s.Leader == "" {
		v.say(1, alarmed, "no leader")
	}
	if s.Commit == "" {
		v.say(1, careful, "no commit in force")
	}
	v.say(teams[reconcile.Degraded], alarmed, spell.Count(teams[reconcile.Degraded], "team")+" Degraded")
	v.say(len(errs), alarmed, spell.Count(len(errs), "error"))
	v.say(failed, alarmed, spell.Count(failed, "change")+" failed")
	v.say(teams[reconcile.Pending], careful, spell.Count(teams[reconcile.Pending], "team")+" Pending")
	v.say(held, careful, spell.Count(held, "change")+" held")
	stale := len(staleReadings(s.Readings))
	v.say(stale, careful, spell.Count(stale, "input")+" stale")
	if len(s.Teams) == 0 {
		v.otherwise("no teams")
	}
	v.otherwise(spell.Count(len(s.Teams), "team") + " Ready")
	v.say(len(warnings), calm, spell.Count(len(warnings), "warning"))
	if s.Omitted.Teams+s.Omitted.Problems+s.Omitted.Changes > 0 {
		v.say(1, calm, "counted from shortened lists")
	}
	return v
}

// String lists what was cut, as in "2 teams, 1,000 records". It is "" if nothing was.
func (o Omitted) String() string {
	var cut phrases
	cut.add(o.Teams, spell.Count(o.Teams, "team"))
	cut.add(o.Problems, spell.Count(o.Problems, "problem"))
	cut.add(o.Changes, spell.Count(o.Changes, "change"))
	cut.add(o.Records, spell.Count(o.Records, "record"))
	cut.add(o.Unwanted, spell.Count(o.Unwanted, "unwanted set"))
	cut.add(o.Applies, spell.Count(o.Applies, "journal item"))
	cut.add(o.Pins, spell.Count(o.Pins, "pin"))
	cut.add(o.Readings, spell.Count(o.Readings, "read time"))
	return strings.Join(cut, ", ")
}

// String lists the known addresses, or is "unknown".
func (w WAN) String() string {
	var known []string
	if w.IPv4.IsValid() {
		known = append(known, w.IPv4.String())
	}
	if w.IPv6.IsValid() {
		known = append(known, w.IPv6.String())
	}
	return cmp.Or(strings.Join(known, ", "), "unknown")
}

// Counts says what an apply did, as in "2 created, 1 failed".
func (a Apply) Counts() string {
	var did phrases
	did.add(a.Deleted, spell.Number(a.Deleted)+" deleted")
	did.add(a.Updated, spell.Number(a.Updated)+" updated")
	did.add(a.Created, spell.Number(a.Created)+" created")
	did.add(a.Adopted, spell.Number(a.Adopted)+" adopted")
	did.add(a.Failed, spell.Number(a.Failed)+" failed")
	text := cmp.Or(strings.Join(did, ", "), "no changes")
	if a.Drift > 0 {
		text += " (undid " + spell.Count(a.Drift, "outside change") + ")"
	}
	return text
}

// StatusJSON writes a status as one line of JSON in which no list is null.
func StatusJSON(w io.Writer, s Status) error {
	s.Teams = filled(s.Teams, func(t *Team) *[]string { return &t.Reasons })
	s.Applies = filled(s.Applies, func(a *Apply) *[]string { return &a.Teams })
	s.Records = filled(s.Records, func(r *Record) *[]string { return &r.Values })
	s.Unwanted = filled(s.Unwanted, func(r *Record) *[]string { return &r.Values })
	s.Problems = nonNil(s.Problems)
	s.Changes = filledChanges(s.Changes)
	for i := range s.Applies {
		s.Applies[i].Changes = filledChanges(s.Applies[i].Changes)
	}
	return json.NewEncoder(w).Encode(s)
}

// filledChanges copies a list of changes, so that neither it nor the values of any set are nil.
func filledChanges(changes []Change) []Change {
	changes = nonNil(slices.Clone(changes))
	for i := range changes {
		for _, set := range []**Set{&changes[i].Before, &changes[i].After} {
			if *set != nil {
				filled := **set
				filled.Values = nonNil(filled.Values)
				*set = &filled
			}
		}
	}
	return changes
}

// filled copies a list, so that neither it nor the inner list of any item is nil.
func filled[Item any](items []Item, inner func(*Item) *[]string) []Item {
	items = nonNil(slices.Clone(items))
	for i := range items {
		list := inner(&items[i])
		*list = nonNil(*list)
	}
	return items
}

func nonNil[Item any](items []Item) []Item {
	if items == nil {
		return []Item{}
	}
	return items
}
