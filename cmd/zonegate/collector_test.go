package main

import (
	"math"
	"testing"
)

// A limit at or below the data in use would keep the collector running all the time.
func TestHeapLimitLeavesRoomAboveTheData(t *testing.T) {
	for inUse := int64(0); inUse < 4<<30; inUse += 10 << 20 {
		limit := heapLimitFor(inUse)
		if limit-inUse < 80<<20 {
			t.Errorf("with %d MiB in use, the limit is %d MiB", inUse>>20, limit>>20)
		}
		if limit >= 1<<30 && (limit != math.MaxInt64 || inUse <= 800<<20) {
			t.Errorf("with %d MiB in use, the limit of %d MiB does not keep the plan under 1 GiB", inUse>>20, limit>>20)
		}
	}
}
