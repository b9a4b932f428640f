package controller_test

import (
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/zones/record"
)

func pointsAt(target string) files {
	return files{"b": "zones: {b.com: {records: [{name: www, type: A, value: 192.0.2.1},\n {name: shop, type: CNAME, value: " + target + "}]}}\n"}
}

// wantWarning checks the open and the folded part of the comment; "" means that it has no dangling target.
func (w *world) wantWarning(number int, open, folded string) {
	w.Helper()
	comment := last(w.written(number))
	above, below, _ := strings.Cut(strings.Join(strings.Fields(comment), " "), "<details")
	for _, part := range [][2]string{{above, open}, {below, folded}} {
		if comment == "" || !strings.Contains(part[0], part[1]) || strings.Count(part[0], "[dangling-target]") != min(len(part[1]), 1) {
			w.Errorf("want %q open and %q folded in:\n%s", open, folded, comment)
		}
	}
}

func TestRemovedTargetFollowsOtherMerges(t *testing.T) {
	for _, fork := range []bool{false, true} {
		inWorld(t, func(w *world) {
			number := w.propose(teamA("other"), fork)
			w.notify()
			w.wantWarning(number, "", "")
			w.wantVerdict(w.head(number), gitsync.Success)
			w.land(pointsAt("www.a.com"))
			w.wantWarning(number, "removes www.a.com, which team b points at with shop.b.com CNAME (zones/b.yaml:2)", "")
			w.land(pointsAt("nope.a.com"))
			w.wantWarning(number, "", "points at nope.a.com")
		})
	}
}

func TestNewTargetFollowsItsZone(t *testing.T) {
	inWorld(t, func(w *world) {
		number := w.review(pointsAt("new.a.com"))
		w.wantWarning(number, "points at new.a.com", "")
		w.land(teamA("www", "new"))
		w.wantWarning(number, "", "")
		w.land(teamA("www"))
		w.wantWarning(number, "points at new.a.com", "")

		w.p.memory.Put("a.com", record.NewSet("new.a.com", record.A, 300, "192.0.2.7"))
		w.wait(10 * time.Minute)
		w.wantWarning(number, "", "")
		fork := w.propose(pointsAt("new.a.com"), true)
		w.notify()
		w.wantWarning(fork, "unless it exists outside Git", "")
	})
}
