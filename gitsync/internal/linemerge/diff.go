package linemerge

// maxRepeats is how often a line may occur and still anchor a histogram diff.
const maxRepeats = 64

// hunk replaces some lines of the old text by some of the new.
type hunk struct{ before, after span }

// flagged is a text, with a flag for each line that says whether it has changed.
type flagged struct {
	ids     []int32
	changed []bool
}

func (m flagged) isChanged(i int) bool { return i >= 0 && i < len(m.changed) && m.changed[i] }

func (m flagged) flag(s span) {
	for i := s.from; i < s.to; i++ {
		m.changed[i] = true
	}
}

type differ struct {
	a, b  flagged
	steps int
	// Scratch space. count and first go by line id; next leads from a line of a to its next copy.
	count, first, next []int32
}

// diff is Git's histogram diff. It fails if it runs out of steps.
func diff(a, b []int32, distinct int) ([]hunk, bool) {
	d := differ{
		a: flagged{ids: a, changed: make([]bool, len(a))}, b: flagged{ids: b, changed: make([]bool, len(b))},
		count: make([]int32, distinct), first: make([]int32, distinct), next: make([]int32, len(a)),
	}
	for todo := []hunk{{span{0, len(a)}, span{0, len(b)}}}; len(todo) > 0; {
		h := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		anchor, common := d.anchor(h.before, h.after)
		switch {
		case d.steps > maxSteps:
			return nil, false
		case anchor.before.len() > 0:
			todo = append(todo,
				hunk{span{h.before.from, anchor.before.from}, span{h.after.from, anchor.after.from}},
				hunk{span{anchor.before.to, h.before.to}, span{anchor.after.to, h.after.to}})
		case !common:
			d.a.flag(h.before)
			d.b.flag(h.after)
		case !d.myers(h.before, h.after):
			return nil, false
		}
	}
	if !d.slide(d.a, d.b) || !d.slide(d.b, d.a) {
		return nil, false
	}
	var hunks []hunk
	for i, j := 0, 0; i < len(a) || j < len(b); {
		h := hunk{d.a.runFrom(i), d.b.runFrom(j)}
		if h.before.len()+h.after.len() > 0 {
			hunks = append(hunks, h)
		}
		i, j = h.before.to+1, h.after.to+1
	}
	return hunks, true
}

// anchor finds a long run of equal lines that contains a rare one. It finds none if the spans have no line
// in common, or only frequent ones.
func (d *differ) anchor(sa, sb span) (best hunk, common bool) {
	if sa.len() == 0 || sb.len() == 0 {
		return hunk{}, false
	}
	a, b := d.a.ids, d.b.ids
	d.steps += sa.len() + sb.len()
	for i := sa.to - 1; i >= sa.from; i-- {
		d.next[i] = -1
		if d.count[a[i]] > 0 {
			d.next[i] = d.first[a[i]]
		}
		d.first[a[i]] = int32(i)
		d.count[a[i]]++
	}
	rarest := int32(maxRepeats + 1)
	for j := sb.from; j < sb.to && d.steps <= maxSteps; {
		count, resume := d.count[b[j]], j+1
		common = common || count > 0
		if count > 0 && count <= rarest {
			for i := int(d.first[b[j]]); i >= 0; {
				x, y, rarity := span{i, i + 1}, span{j, j + 1}, count
				for x.from > sa.from && y.from > sb.from && a[x.from-1] == b[y.from-1] {
					x.from, y.from = x.from-1, y.from-1
					rarity = min(rarity, d.count[a[x.from]])
				}
				for x.to < sa.to && y.to < sb.to && a[x.to] == b[y.to] {
					rarity = min(rarity, d.count[a[x.to]])
					x.to, y.to = x.to+1, y.to+1
				}
				d.steps += x.len()
				resume = max(resume, y.to)
				if x.len() > max(best.before.len(), 1) || rarity < rarest {
					best, rarest = hunk{x, y}, rarity
				}
				for i >= 0 && i < x.to {
					i = int(d.next[i])
				}
			}
		}
		j = resume
	}
	for _, id := range a[sa.from:sa.to] {
		d.count[id] = 0
	}
	if rarest > maxRepeats {
		return hunk{}, common
	}
	return best, common
}

// runFrom is the run of changed lines, perhaps empty, that starts at i.
func (m flagged) runFrom(i int) span {
	s := span{i, i}
	for m.isChanged(s.to) {
		s.to++
	}
	return s
}

// runTo is the run of changed lines, perhaps empty, that ends before i.
func (m flagged) runTo(i int) span {
	s := span{i, i}
	for m.isChanged(s.from - 1) {
		s.from--
	}
	return s
}

// slide moves each run of changed lines in m as far down as it goes, joining the runs it meets, and then
// back to the last place where it faced a change in the other text.
func (d *differ) slide(m, other flagged) bool {
	run, facing := m.runFrom(0), other.runFrom(0)
	up := func() bool {
		if run.from == 0 || m.ids[run.from-1] != m.ids[run.to-1] {
			return false
		}
		m.changed[run.from-1], m.changed[run.to-1] = true, false
		run, facing = span{m.runTo(run.from).from, run.to - 1}, other.runTo(facing.from-1)
		d.steps += 1 + facing.len()
		return true
	}
	down := func() bool {
		if run.to == len(m.ids) || m.ids[run.from] != m.ids[run.to] {
			return false
		}
		m.changed[run.from], m.changed[run.to] = false, true
		run, facing = span{run.from + 1, m.runFrom(run.to).to}, other.runFrom(facing.to+1)
		d.steps += 1 + facing.len()
		return true
	}
	for {
		faced := false
		for size := 0; size != run.len(); {
			if d.steps > maxSteps {
				return false
			}
			size = run.len()
			for up() {
			}
			faced = facing.len() > 0
			for down() {
				faced = faced || facing.len() > 0
			}
		}
		for faced && facing.len() == 0 && up() {
		}
		if run.to == len(m.ids) {
			return true
		}
		run, facing = m.runFrom(run.to+1), other.runFrom(facing.to+1)
	}
}
