package controller

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// basis is all that a pull request's plan depended on, so that it is made again only when it can differ.
type basis struct {
	subject subject
	// tip is the commit that it was merged onto, and content a digest of the files that it touches there.
	tip     gitsync.Hash
	content [sha256.Size]byte
	touches bool

	ground ground
	// zones holds each zone that was planned, as the commit in force and the tip had it.
	zones map[record.Name][2]*zones.Zone
	// neighbours change only with the tip, so they are compared when it has moved.
	neighbours neighbours
	// revisions holds each target that was planned or consulted, and -1 for one that is not in force.
	revisions map[reconcile.Target]int
	// teams holds those whose plan ids count, and held the targets at which they had held changes.
	teams   map[string]bool
	held    []reconcile.Target
	needs   render.Needs
	sources render.Sources
	// expires is set if the plan read something that no pass keeps an eye on.
	expires time.Time
}

// ground is what every plan stands on.
type ground struct {
	policies   [2]*zones.Policy
	codeOwners gitsync.File
	unreviewed []gitsync.Commit
}

func (c *Controller) ground() ground {
	return ground{[2]*zones.Policy{c.force.orEmpty().estate.Policy, c.tip.estate.Policy}, c.tip.codeOwners, c.unreviewed}
}

func (g ground) equal(other ground) bool {
	return g.policies == other.policies && g.codeOwners.Path == other.codeOwners.Path &&
		bytes.Equal(g.codeOwners.Data, other.codeOwners.Data) && slices.Equal(g.unreviewed, other.unreviewed)
}

func (v *version) orEmpty() *version {
	if v == nil {
		return &version{estate: &zones.Estate{}}
	}
	return v
}

// outdated reports whether a review has to be looked at. One that has a plan waits for the passes on
// its targets, so that its comment does not show what they are about to apply.
func (c *Controller) outdated(r *review) bool {
	b := r.basis
	switch {
	case c.merged[r.subject.number]:
		return false
	case b == nil || b.subject != r.subject:
		return true
	}
	for id := range b.revisions {
		if t := c.targets[id]; t != nil && t.readErr == nil && !t.settled() {
			return false
		}
	}
	return b.tip != c.tip.commit || !c.stillHolds(b)
}

// stillHolds reports whether all is as the plan found it, leaving aside the pull request's own files.
func (c *Controller) stillHolds(b *basis) bool {
	if !b.ground.equal(c.ground()) || b.needs.Differ(b.sources, c.sources) || !b.expires.IsZero() && time.Now().After(b.expires) {
		return false
	}
	for name, pair := range b.zones {
		if pair != [2]*zones.Zone{c.force.orEmpty().estate.Zones[name], c.tip.estate.Zones[name]} {
			return false
		}
	}
	for id, revision := range b.revisions {
		if c.revisionOf(id) != revision {
			return false
		}
	}
	return slices.Equal(b.held, c.heldTargets(b.teams))
}

func (c *Controller) revisionOf(id reconcile.Target) int {
	if t := c.targets[id]; t != nil {
		return t.revision
	}
	return -1
}

// heldTargets lists the targets at which any of the teams has held changes, sorted.
func (c *Controller) heldTargets(teams map[string]bool) []reconcile.Target {
	var held []reconcile.Target
	for id, holding := range c.holding {
		if c.targets[id] != nil && slices.ContainsFunc(holding, func(team string) bool { return teams[team] }) {
			held = append(held, id)
		}
	}
	slices.SortFunc(held, reconcile.Target.Compare)
	return held
}

// noteHolding keeps the index behind heldTargets.
func (c *Controller) noteHolding(plan *reconcile.Plan) {
	var teams []string
	for i := range plan.Changes {
		if change := &plan.Changes[i]; change.Hold != "" && !slices.Contains(teams, change.Team) {
			teams = append(teams, change.Team)
		}
	}
	if c.holding[plan.Target] = teams; len(teams) == 0 {
		delete(c.holding, plan.Target)
	}
}

func digestMerge(merge gitsync.Merge) [sha256.Size]byte {
	digest := sha256.New()
	fmt.Fprintf(digest, "%q %q %q %q", merge.Touched, merge.Conflicts, merge.CodeOwners.Path, merge.CodeOwners.Data)
	for _, file := range merge.Files {
		if _, touched := slices.BinarySearch(merge.Touched, file.Path); touched {
			fmt.Fprintf(digest, "%q %v %d:", file.Path, file.Err, len(file.Data))
			digest.Write(file.Data)
		}
	}
	return [sha256.Size]byte(digest.Sum(nil))
}
