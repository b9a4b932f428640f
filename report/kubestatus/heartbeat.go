package kubestatus

import (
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

// nextCopy returns the status to publish: the last copy again, if that is recent and only its read times are behind.
func nextCopy(last, status report.Status, now time.Time) report.Status {
	if now.Sub(last.Published) < heartbeat && reflect.DeepEqual(withoutTimes(last), withoutTimes(status)) {
		return last
	}
	status.Published = now.UTC().Truncate(time.Second)
	return status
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
