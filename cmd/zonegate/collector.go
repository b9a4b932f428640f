package main

import (
	"context"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/zonegate/zonegate/reconcile/delay"
)

// collectOften trades CPU for memory until restore is called, unless the operator has set GOGC. It suits a process whose heap
// is mostly long-lived, and which mostly waits for others.
func collectOften() (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(40)
	return func() { debug.SetGCPercent(before) }
}

// The collector lets the heap grow to twice the data in use. A plan of the largest directory has up to 800 MiB in use,
// so it stays under 1 GiB only if the collector works harder near that size. Smaller plans never come near the limit.
const (
	// leastHeapLimit leaves room for the program's code, and for a listing that is allocated in one piece.
	leastHeapLimit = 800 << 20
	// Once mostLimitedData is in use, 1 GiB is out of reach, and a limit would only cost time.
	mostLimitedData = 870 << 20
)

// heapLimitFor returns the runtime's soft memory limit for the given bytes in use.
func heapLimitFor(inUse int64) int64 {
	if inUse >= mostLimitedData {
		return math.MaxInt64
	}
	return max(leastHeapLimit, inUse+inUse/8)
}

// limitHeap keeps the limit up to date until lift is called, unless the operator has tuned the collector.
func limitHeap(ctx context.Context) (lift func()) {
	if os.Getenv("GOMEMLIMIT") != "" || os.Getenv("GOGC") != "" {
		return func() {}
	}
	ctx, lift = context.WithCancel(ctx)
	go func() {
		defer debug.SetMemoryLimit(math.MaxInt64)
		inUse := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for delay.Sleep(ctx, 250*time.Millisecond) == nil {
			metrics.Read(inUse)
			debug.SetMemoryLimit(heapLimitFor(int64(inUse[0].Value.Uint64())))
		}
	}()
	return lift
}
