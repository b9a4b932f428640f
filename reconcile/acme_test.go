package reconcile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

func TestThePlanSuggestsIgnoringChallenges(t *testing.T) {
	for declared, entry := range map[string]string{
		"www A 192.0.2.1":               "{label: _acme-challenge}",
		"_acme-challenge.y CNAME c.net": "{label: _acme-challenge, types: [TXT]}",
		"_acme-challenge.y TXT t":       "{name: _acme-challenge.x.e.com, types: [TXT]}",
	} {
		w := newWorld(t, exclusive, provider.Limits{})
		w.sync(file(declared))
		w.Put(zone, set("_acme-challenge.x", "TXT", "token"))
		plan := w.plan()
		w.want(plan, "delete _acme-challenge.x TXT; conflict")
		if !strings.Contains(fmt.Sprint(plan.Problems), "ignore: ["+entry+"]") || record.HasErrors(plan.Problems) {
			t.Errorf("got %v, want a warning with %s", plan.Problems, entry)
		}
		w.ignore(exclusive, entry)
		w.want(w.plan(), "")
		if problems := w.estate().Problems(); len(problems) > 0 {
			t.Errorf("following the advice gives %v", problems)
		}
	}
}

func TestRemovingADeclaredChallengeSuggestsNothing(t *testing.T) {
	w := newWorld(t, exclusive, provider.Limits{})
	w.sync(file("_acme-challenge TXT t"))
	_, memory := w.step(reconcile.StepInput{})
	w.files["a"] = file()
	plan, _ := w.step(reconcile.StepInput{Memory: memory})
	w.want(plan, "delete _acme-challenge TXT")
}
