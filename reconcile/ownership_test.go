package reconcile_test

import (
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

func TestSetsThatAnEarlierVersionLeftAloneStayForeignUntilDeclared(t *testing.T) {
	limits := provider.Limits{NeedsMark: func(_ record.Name, set *record.Set) bool { return set.Type == record.ALIAS }}
	for typ, values := range map[string][2]string{"DHCID": {"AAIBYw==", "AAIBZA=="}, "ALIAS": {"a.example.net.", "b.example.net."}} {
		for action, declared := range map[string]string{"adopt": values[0], "update": values[1]} {
			t.Run(action+" "+typ, func(t *testing.T) {
				w := newWorld(t, exclusive, limits)
				w.Put(zone, set("x", record.Type(typ), values[0]), set("y", "A", "192.0.2.1"))
				w.want(w.sync(file()), "delete y A")
				w.want(w.sync(file("x "+typ+" "+declared)), action+" x "+typ)
				w.wantSettled()
				w.want(w.sync(file()), "delete x "+typ)
				if left := w.Sets(zone); len(left) > 0 {
					t.Errorf("the zone still has %v", left)
				}
			})
		}
	}
}
