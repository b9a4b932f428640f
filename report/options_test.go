package report

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

func TestAChangeOfOptionsAloneIsVisible(t *testing.T) {
	set := func(proxied record.Switch, auto bool) *record.Set {
		return &record.Set{TTL: 300, Values: []string{"192.0.2.1"}, Options: record.Options{Proxied: proxied, AutoTTL: auto}}
	}
	fingerprints := map[string]bool{}
	for _, test := range []struct {
		before, after *record.Set
		note, fields  string
	}{
		{set(record.Unset, true), set(record.On, true), "(now proxied)", `],"proxied":true,"autoTTL":true}`},
		{set(record.On, true), set(record.Off, true), "(no longer proxied)", `],"autoTTL":true}`},
		{set(record.Unset, true), set(record.Unset, false), "(TTL auto → 300)", `]}`},
	} {
		changes := []reconcile.Change{{Action: reconcile.Update, Before: test.before, After: test.after}}
		if line := new(group).lines(&changes[0])[0]; !strings.HasSuffix(line, test.note) {
			t.Errorf("got %q, want %q", line, test.note)
		}
		if data, err := json.Marshal(Changes(changes)[0].After); err != nil || !strings.HasSuffix(string(data), test.fields) {
			t.Errorf("got %s, %v; want %s", data, err, test.fields)
		}
		fingerprints[changes[0].Fingerprint()] = true
	}
	if len(fingerprints) != 3 {
		t.Error("changes that differ in their options share a fingerprint")
	}
}
