package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/report/internal/spell"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	// maxAlike is how many warnings of one kind are listed in full. Of more, only shownAlike are.
	maxAlike, shownAlike = 8, 4
	maxPlacesNamed       = 3
)

// kind is what like warnings share.
type kind struct {
	code  record.Code
	cause record.Cause
}

// place is where a warning is, to within a file and a zone.
type place struct {
	file string
	zone record.Name
}

func placeOf(p record.Problem) place { return place{file: p.File, zone: p.Zone} }

// foldAlike shortens a list of problems for people to read, so that many warnings of one kind never bury another.
// Errors and rare warnings come first, in their order. Each frequent kind follows as a few examples, and one
// entry that counts the rest.
func foldAlike(problems []record.Problem) []record.Problem {
	alike := map[kind][]record.Problem{}
	var kinds []kind
	for _, p := range problems {
		if k := (kind{code: p.Code, cause: p.Cause}); foldable(p) {
			alike[k] = append(alike[k], p)
			if len(alike[k]) == maxAlike+1 {
				kinds = append(kinds, k)
			}
		}
	}
	folded := slices.DeleteFunc(slices.Clone(problems), func(p record.Problem) bool {
		return foldable(p) && len(alike[kind{code: p.Code, cause: p.Cause}]) > maxAlike
	})
	for _, k := range kinds {
		shown, rest := pickExamples(alike[k])
		folded = append(folded, shown...)
		folded = append(folded, record.Warnf(k.code, record.Position{}, "and %s more of this kind%s; the JSON output lists each", spell.Number(len(rest)), whereabouts(rest)))
	}
	return folded
}

// foldable leaves out the warnings that each hold a plan id to paste.
func foldable(p record.Problem) bool {
	return p.Severity == record.Warning && p.Code != record.CodeApprovalUnmatched
}

// pickExamples takes one warning from each place before it takes a second from any. The places with the fewest
// come first, as the odd one out is the likeliest to be news.
func pickExamples(warnings []record.Problem) (shown, rest []record.Problem) {
	counts, turns, order := map[place]int{}, make([]int, len(warnings)), make([]int, len(warnings))
	for i, p := range warnings {
		order[i], turns[i] = i, counts[placeOf(p)]
		counts[placeOf(p)]++
	}
	slices.SortStableFunc(order, func(a, b int) int {
		if turns[a] != turns[b] {
			return cmp.Compare(turns[a], turns[b])
		}
		return cmp.Compare(counts[placeOf(warnings[a])], counts[placeOf(warnings[b])])
	})
	for i, p := range warnings {
		if slices.Contains(order[:shownAlike], i) {
			shown = append(shown, p)
		} else {
			rest = append(rest, p)
		}
	}
	return shown, rest
}

// whereabouts names the first few files that the warnings are in, or their zones if they have no file.
func whereabouts(warnings []record.Problem) string {
	var places []string
	for _, p := range warnings {
		if where := cmp.Or(p.File, string(p.Zone)); where != "" {
			places = append(places, where)
		}
	}
	slices.Sort(places)
	places = slices.Compact(places)
	switch {
	case len(places) == 0:
		return ""
	case len(places) > maxPlacesNamed:
		return fmt.Sprintf(", in %s and %s", strings.Join(places[:maxPlacesNamed], ", "), spell.Count(len(places)-maxPlacesNamed, "other place"))
	}
	return ", in " + strings.Join(places, ", ")
}
