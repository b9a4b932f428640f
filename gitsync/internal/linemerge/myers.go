package linemerge

import "math"

// maxCost is the edit distance from which Git may cut its search short by guesswork. We stop there.
const maxCost = 256

// myers is the diff that Git falls back on where all common lines are frequent.
func (d *differ) myers(sa, sb span) bool {
	a, b := d.a.ids, d.b.ids
	inA, inB := tally(a[sa.from:sa.to]), tally(b[sb.from:sb.to])
	oftenA, oftenB := often(sa.len()), often(sb.len())
	d.steps += 8 * (sa.len() + sb.len())
	sa, sb = trim(a, b, sa, sb)
	x, y := d.a.sift(sa, inB, oftenA), d.b.sift(sb, inA, oftenB)
	for todo := []hunk{{span{0, len(x.ids)}, span{0, len(y.ids)}}}; len(todo) > 0; {
		h := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		sx, sy := trim(x.ids, y.ids, h.before, h.after)
		if sx.len() == 0 || sy.len() == 0 {
			for _, i := range x.lines[sx.from:sx.to] {
				d.a.changed[i] = true
			}
			for _, j := range y.lines[sy.from:sy.to] {
				d.b.changed[j] = true
			}
			continue
		}
		i, j, ok := d.middle(x.ids[sx.from:sx.to], y.ids[sy.from:sy.to])
		if !ok {
			return false
		}
		i, j = i+sx.from, j+sy.from
		todo = append(todo, hunk{span{sx.from, i}, span{sy.from, j}}, hunk{span{i, sx.to}, span{j, sy.to}})
	}
	return true
}

func tally(ids []int32) map[int32]int {
	counts := map[int32]int{}
	for _, id := range ids {
		counts[id]++
	}
	return counts
}

// often is how many copies make a line frequent in a text of n lines: about the square root.
func often(n int) int {
	root := 1
	for ; n > 0; n >>= 2 {
		root <<= 1
	}
	return min(root, 1024)
}

// trim drops the lines that are equal at the start and at the end.
func trim(a, b []int32, sa, sb span) (span, span) {
	for sa.len() > 0 && sb.len() > 0 && a[sa.from] == b[sb.from] {
		sa.from, sb.from = sa.from+1, sb.from+1
	}
	for sa.len() > 0 && sb.len() > 0 && a[sa.to-1] == b[sb.to-1] {
		sa.to, sb.to = sa.to-1, sb.to-1
	}
	return sa, sb
}

// sifted is the lines still worth matching, and where they stand in their text.
type sifted struct {
	ids   []int32
	lines []int
}

// sift returns the lines that are worth matching, and flags the rest as changed. The rest are the lines that the
// other text lacks, and frequent lines that are surrounded by those.
func (m flagged) sift(s span, inOther map[int32]int, often int) sifted {
	const window = 100
	matches := make([]int, s.len())
	for i := range matches {
		matches[i] = inOther[m.ids[s.from+i]]
	}
	scan := func(i, step int) (lacking, frequent int) {
		for j := i + step; j >= max(0, i-window) && j <= min(len(matches)-1, i+window); j += step {
			switch {
			case matches[j] == 0:
				lacking++
			case matches[j] >= often:
				frequent++
			default:
				return lacking, frequent
			}
		}
		return lacking, frequent
	}
	lost := func(i int) bool {
		above, frequentAbove := scan(i, -1)
		if above == 0 {
			return false
		}
		below, frequentBelow := scan(i, 1)
		return below > 0 && 3*(frequentAbove+frequentBelow+2) < above+below
	}
	var kept sifted
	for i, n := range matches {
		if n == 0 || n >= often && lost(i) {
			m.changed[s.from+i] = true
		} else {
			kept.ids, kept.lines = append(kept.ids, m.ids[s.from+i]), append(kept.lines, s.from+i)
		}
	}
	return kept
}

// middle finds a point halfway along a shortest edit path, searching from both ends.
func (d *differ) middle(a, b []int32) (x, y int, ok bool) {
	// The furthest x reached on each diagonal x-y, indexed around the diagonal where the search began.
	var forward, backward [2*maxCost + 5]int
	const centre = maxCost + 2
	end := len(a) - len(b)
	f := func(k int) *int { return &forward[centre+k] }
	r := func(k int) *int { return &backward[centre+k-end] }
	widen := func(lo, hi int, at func(int) *int, fence int) (int, int) {
		if lo > -len(b) {
			lo--
			*at(lo - 1) = fence
		} else {
			lo++
		}
		if hi < len(a) {
			hi++
			*at(hi + 1) = fence
		} else {
			hi--
		}
		return lo, hi
	}
	fLo, fHi, rLo, rHi, odd := 0, 0, end, end, end&1 != 0
	*r(end) = len(a)
	for cost := 1; cost <= maxCost && d.steps <= maxSteps; cost++ {
		d.steps += 2 * cost
		fLo, fHi = widen(fLo, fHi, f, -1)
		for k := fHi; k >= fLo; k -= 2 {
			for x = max(*f(k - 1)+1, *f(k + 1)); x < len(a) && x-k < len(b) && a[x] == b[x-k]; x++ {
				d.steps++
			}
			*f(k) = x
			if odd && rLo <= k && k <= rHi && *r(k) <= x {
				return x, x - k, true
			}
		}
		rLo, rHi = widen(rLo, rHi, r, math.MaxInt)
		for k := rHi; k >= rLo; k -= 2 {
			for x = min(*r(k - 1), *r(k + 1)-1); x > 0 && x-k > 0 && a[x-1] == b[x-k-1]; x-- {
				d.steps++
			}
			*r(k) = x
			if !odd && fLo <= k && k <= fHi && x <= *f(k) {
				return x, x - k, true
			}
		}
	}
	return 0, 0, false
}
