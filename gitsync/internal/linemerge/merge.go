// Package linemerge merges two edits of a text with the result that `git merge` gives.
//
// Among repeated lines an edit can be read in several ways, and the reading decides where the merged
// text puts it. So this package makes Git's choices, not merely good ones.
package linemerge

import (
	"bytes"
	"slices"
)

const (
	maxLines    = 4 << 20 // in the three texts together
	maxSteps    = 1 << 27 // line comparisons in one diff
	binaryProbe = 8000    // Git takes a NUL among this many first bytes for a binary file
)

// Merge applies both sides' changes to base. It is not clean if they conflict, if a text is binary, or
// if finding Git's answer would take too long; merged is then nil. The result may share memory with
// an argument.
func Merge(base, ours, theirs []byte) (merged []byte, clean bool) {
	switch {
	case bytes.Equal(base, ours):
		return theirs, true
	case bytes.Equal(base, theirs), bytes.Equal(ours, theirs):
		return ours, true
	}
	lines := 0
	for _, data := range [][]byte{base, ours, theirs} {
		lines += bytes.Count(data, []byte{'\n'})
		if lines > maxLines || bytes.IndexByte(data[:min(len(data), binaryProbe)], 0) >= 0 {
			return nil, false
		}
	}
	ids := map[string]int32{}
	b, o, t := split(base, ids), split(ours, ids), split(theirs, ids)
	ourHunks, ok := diff(b.ids, o.ids, len(ids))
	if !ok {
		return nil, false
	}
	theirHunks, ok := diff(b.ids, t.ids, len(ids))
	if !ok {
		return nil, false
	}

	merged = make([]byte, 0, max(len(ours), len(theirs)))
	done := 0
	for _, r := range regions(ourHunks, theirHunks, o.ids, t.ids, len(b.ids)) {
		switch r.changedBy {
		case theirSide:
			merged = append(merged, o.slice(span{done, r.ours.from})...)
			merged = append(merged, t.slice(r.theirs)...)
			done = r.ours.to
		case bothSides:
			if r.ours.len() <= 0 || r.theirs.len() <= 0 || !bytes.Equal(o.slice(r.ours), t.slice(r.theirs)) {
				return nil, false
			}
		}
	}
	return append(merged, o.slice(span{done, len(o.ids)})...), true
}

// text is data cut into lines. Equal lines have equal ids.
type text struct {
	data   []byte
	ids    []int32
	starts []int // one more than there are lines
}

func split(data []byte, ids map[string]int32) text {
	n := bytes.Count(data, []byte{'\n'}) + 1
	t := text{data: data, ids: make([]int32, 0, n), starts: make([]int, 1, n+1)}
	for line := range bytes.Lines(data) {
		id, ok := ids[string(line)]
		if !ok {
			id = int32(len(ids))
			ids[string(line)] = id
		}
		t.starts = append(t.starts, t.starts[len(t.ids)]+len(line))
		t.ids = append(t.ids, id)
	}
	return t
}

func (t text) slice(s span) []byte { return t.data[t.starts[s.from]:t.starts[s.to]] }

// span is the lines from one index up to, but without, another.
type span struct{ from, to int }

func (s span) len() int         { return s.to - s.from }
func (s span) shift(n int) span { return span{s.from + n, s.to + n} }

type side int

const (
	ourSide side = iota
	theirSide
	bothSides
)

// region is a place where the two sides differ.
type region struct {
	changedBy    side
	ours, theirs span
}

// regions lines up the two diffs. Changes that overlap or touch become one region.
func regions(ours, theirs []hunk, ourIDs, theirIDs []int32, baseLen int) []region {
	var all []region
	add := func(r region) {
		if len(all) > 0 {
			if last := &all[len(all)-1]; r.ours.from <= last.ours.to || r.theirs.from <= last.theirs.to {
				if last.changedBy != r.changedBy {
					last.changedBy = bothSides
				}
				last.ours.to, last.theirs.to = r.ours.to, r.theirs.to
				return
			}
		}
		all = append(all, r)
	}
	// drift is how far a side's lines have moved, just before its next hunk.
	drift := func(rest []hunk, ids []int32) int {
		if len(rest) == 0 {
			return len(ids) - baseLen
		}
		return rest[0].after.from - rest[0].before.from
	}
	for len(ours) > 0 || len(theirs) > 0 {
		switch {
		case len(theirs) == 0 || len(ours) > 0 && ours[0].before.to < theirs[0].before.from:
			add(region{ourSide, ours[0].after, ours[0].before.shift(drift(theirs, theirIDs))})
			ours = ours[1:]
		case len(ours) == 0 || theirs[0].before.to < ours[0].before.from:
			add(region{theirSide, theirs[0].before.shift(drift(ours, ourIDs)), theirs[0].after})
			theirs = theirs[1:]
		default:
			o, t := ours[0], theirs[0]
			if o.before != t.before || !slices.Equal(ourIDs[o.after.from:o.after.to], theirIDs[t.after.from:t.after.to]) {
				from, to := min(o.before.from, t.before.from), max(o.before.to, t.before.to)
				widen := func(h hunk) span {
					return span{h.after.from - (h.before.from - from), h.after.to + (to - h.before.to)}
				}
				add(region{bothSides, widen(o), widen(t)})
			}
			if o.before.to >= t.before.to {
				theirs = theirs[1:]
			}
			if t.before.to >= o.before.to {
				ours = ours[1:]
			}
		}
	}
	return all
}
