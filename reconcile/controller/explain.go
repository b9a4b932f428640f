package controller

import (
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Evidence is what reconcile.Explain needs for one name. Nothing that it points to may be modified.
type Evidence struct {
	// Commit is in force, and Estate is its files. Commit is "" if none is.
	Commit  gitsync.Hash
	Estate  *zones.Estate
	Sources render.Sources
	// Zone is the name's zone, or nil. Readings has one for each of its providers, in their order.
	Zone     *zones.Zone
	Readings []reconcile.Reading
	// Plans has those of the readings first, and then those of all other targets.
	Plans []*reconcile.Plan
	// Faults are the problems that belong to neither the files nor a plan.
	Faults []record.Problem
	// ReadAt is when the oldest of the readings was made, or zero if there is none.
	ReadAt time.Time
}

// Evidence returns what the last passes know of a name. It asks no provider.
func (c *Controller) Evidence(name record.Name) Evidence {
	return Evidence(c.status.Evidence(c.owner, name))
}
