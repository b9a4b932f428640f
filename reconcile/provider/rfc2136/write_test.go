package rfc2136_test

import (
	"fmt"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

// BenchmarkFullUpdate writes one message of new addresses with their marks, as a first apply does again and again.
func BenchmarkFullUpdate(b *testing.B) {
	p := connect(b, bindtest.Start(b, zone))
	limit, count := p.Limits().Batch, 0
	b.ReportAllocs()
	for b.Loop() {
		b.StopTimer()
		var edits []provider.Edit
		for range 170 {
			count++
			address := set(fmt.Sprint("app-", count), record.A, "192.0.2.1")
			mark := set(fmt.Sprintf("%026d._zonegate", count), record.TXT, fmt.Sprintf("v=zonegate1 owner=prod name=%s type=A", address.Name))
			edits = append(edits, provider.Edit{After: mark}, provider.Edit{After: address})
		}
		b.StartTimer()
		for _, edit := range edits {
			limit.Cost(edit)
		}
		must(b, p.Write(b.Context(), zone, edits))
	}
}
