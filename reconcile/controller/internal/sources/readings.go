package sources

import (
	"cmp"
	"time"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
)

// Readings says when each cluster and WAN address that the commit in force needs was last read.
func (w *Watcher) Readings() (readings []report.Reading) {
	w.mu.Lock()
	defer w.mu.Unlock()
	needs := w.needs[InForce]
	for _, c := range w.clusters {
		kinds := c.kindsIn(needs, w.options.HomeName)
		if len(kinds) == 0 {
			continue
		}
		// A watch that works is always current.
		lastRead, failed := time.Now(), isLost(c.objects, kinds)
		if failed {
			lastRead = c.lostAt
		}
		name := c.name
		if name == zones.Home {
			name = cmp.Or(w.options.HomeName, zones.Local)
		}
		readings = append(readings, report.NewReading(report.InputCluster, string(name), lastRead, failed, 0))
	}
	for _, address := range []*wanAddress{w.v4, w.v6} {
		needed := address == w.v4 && needs.WAN4 || address == w.v6 && needs.WAN6
		if needed && address.asked && !address.noDetectors {
			readings = append(readings, report.NewReading(report.InputWAN, address.family.String(), address.detectedAt, address.failed, w.options.WANInterval))
		}
	}
	return readings
}

// isLost reports whether a cluster has stopped answering for one of the kinds, or has never answered for any. A single
// kind that was never listed, such as one whose CRD is not installed, says nothing about the cluster.
func isLost(objects render.Cluster, kinds []zones.Kind) bool {
	answered := false
	for _, kind := range kinds {
		listing, found := objects[kind]
		if listing.Err != nil && listing.LastKnown != nil {
			return true
		}
		answered = answered || found && listing.Err == nil
	}
	return !answered
}
