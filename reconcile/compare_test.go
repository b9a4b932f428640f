package reconcile_test

import (
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
)

func TestCompareFiles(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	w.files["a"] = file("same A 192.0.2.1", "edit A 192.0.2.1", "gone A 192.0.2.1")
	before := w.estate().Zones[zone]
	for text, want := range map[string]string{
		file("same A 192.0.2.1", "edit A 192.0.2.2", "new A 192.0.2.1"): "update edit A; delete gone A; create new A",
		file("same A 192.0.2.1", "edit A 192.0.2.1", "gone A bad"):      "",
		"zones: [": "",
	} {
		w.files["a"] = text
		changes := reconcile.CompareFiles(before, w.estate().Zones[zone])
		reconcile.SortChanges(changes)
		w.want(&reconcile.Plan{Changes: changes}, want)
	}
}
