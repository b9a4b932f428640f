package rfc2136_test

import (
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
)

// BenchmarkReadShared lists 10,000 addresses and their marks.
func BenchmarkReadShared(b *testing.B) {
	const text = `$GENERATE 1-10000 app-$ A 192.0.2.1
$GENERATE 1-10000 ${0,26,d}._zonegate TXT "\"v=zonegate1 owner=prod name=app-$.example.test type=A\""`
	p := connect(b, bindtest.StartWith(b, bindtest.Config{Zones: []bindtest.Zone{{Name: zone, Text: text}}}))
	b.ReportAllocs()
	for b.Loop() {
		if listed := len(read(b, p)); listed != 20_000 {
			b.Fatalf("%d sets are listed", listed)
		}
	}
}
