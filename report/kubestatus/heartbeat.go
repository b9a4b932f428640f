package kubestatus

import (
	"bytes"
	"reflect"
	"slices"
	"time"

	"github.com/zonegate/zonegate/report"
)

// Read times move at every poll, and a write for each would load the API server and everything that watches ConfigMaps.
// So a status in which nothing else has changed is written only at a slow heartbeat. A follower that misses two
// heartbeats can no longer tell that anything is current.
const (
	heartbeat  = 5 * time.Minute
	maxCopyAge = 2*heartbeat + 2*time.Minute
)

// canStay reports whether the packed status in the cluster is recent, and differs from the next only in its times.
func canStay(livePacked, nextPacked []byte) bool {
	live, liveLists, liveErr := unzipHead(livePacked)
	next, nextLists, nextErr := unzipHead(nextPacked)
	return liveErr == nil && nextErr == nil && bytes.Equal(liveLists, nextLists) &&
		next.Published.Sub(live.Published).Abs() < heartbeat && reflect.DeepEqual(withoutTimes(live), withoutTimes(next))
}

func withoutTimes(s report.Status) report.Status {
	s.Published, s.Readings = time.Time{}, slices.Clone(s.Readings)
	for i := range s.Readings {
		s.Readings[i].LastRead = time.Time{}
	}
	return s
}

// markIfOld marks every reading as stale in a copy that the leader has stopped renewing.
func markIfOld(s report.Status, now time.Time) report.Status {
	if now.Sub(s.Published) <= maxCopyAge {
		return s
	}
	s.Readings = slices.Clone(s.Readings)
	for i := range s.Readings {
		s.Readings[i].Stale = true
	}
	return s
}
