package review

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// base is the revision that pull requests are planned on. It also knows the tip's last move, which is worked
// out once for all of them.
type base struct {
	branch.Revision
	// layout rises when a zone file comes or goes. A file that a pull request edits may then have moved among them.
	layout      int
	previousTip gitsync.Hash
	// changedZones holds only the zones that differ from those of previousTip.
	changedZones *zones.Estate
}

func (b base) moveTo(revision branch.Revision) base {
	if !revision.Tip.SamePaths(b.Tip) {
		b.layout++
	}
	if revision.Tip != b.Tip {
		moved := maps.Clone(revision.Tip.Estate.Zones)
		maps.DeleteFunc(moved, func(name record.Name, zone *zones.Zone) bool { return b.Tip.Estate.Zones[name] == zone })
		b.previousTip, b.changedZones = b.Tip.Commit, &zones.Estate{Zones: moved}
	}
	b.Revision = revision
	return b
}

// withoutDirectPushes is the base for a pull request that changes no zone file, and so brings no direct push along.
func (b base) withoutDirectPushes() base {
	b.InForce, b.Later, b.Unreviewed = b.Tip, nil, nil
	return b
}

// changedSince returns an estate with at least the zones that have changed since an earlier tip.
func (b base) changedSince(tip gitsync.Hash) *zones.Estate {
	switch tip {
	case b.Tip.Commit:
		return &zones.Estate{}
	case b.previousTip:
		return b.changedZones
	}
	return b.Tip.Estate
}

// planInputs is all that a pull request's plan depended on, so that it is made again only when it can differ.
type planInputs struct {
	subject subject
	// final is true if the plan holds for this head whatever else changes: it touches no zone file, or is too large.
	final bool
	// layout is the base's, if the forge said that it touches no zone file, and 0 otherwise.
	layout int
	// tip is the commit that it was merged onto, and content is a digest of the files that it changes there; see digestMerge.
	tip          gitsync.Hash
	content      [sha256.Size]byte
	touchesZones bool

	shared sharedInputs
	// approvals is what the check of the reviews found.
	approvals approvalCheck
	// zones holds each zone that was planned.
	zones map[record.Name]zoneVersions
	// neighbours change only with the tip, so they are compared when it has moved.
	neighbours neighbours
	// targets holds each target that was planned or consulted.
	targets map[reconcile.Target]targetInputs
	// teams holds the teams whose plan ids count, or is nil if all do, and heldAt the targets at which they had held changes.
	teams  map[string]bool
	heldAt []reconcile.Target
	// sources is what the sources said.
	sources render.Sources
	// expires is set if the plan read something that no pass keeps an eye on.
	expires time.Time
}

// zoneVersions is one zone as the commit in force and the tip have it.
type zoneVersions struct{ inForce, tip *zones.Zone }

func (b base) versionsOf(name record.Name) zoneVersions {
	return zoneVersions{inForce: b.InForce.Estate.Zones[name], tip: b.Tip.Estate.Zones[name]}
}

// sharedInputs is what the plan of every pull request depends on, whichever zones it changes.
type sharedInputs struct {
	policyInForce, policyAtTip *zones.Policy
	codeOwners                 gitsync.File
	unreviewed                 []gitsync.Commit
}

func (b base) sharedInputs() sharedInputs {
	return sharedInputs{
		policyInForce: b.InForce.Estate.Policy,
		policyAtTip:   b.Tip.Estate.Policy,
		codeOwners:    b.Tip.CodeOwners,
		unreviewed:    b.Unreviewed,
	}
}

func (s sharedInputs) equal(other sharedInputs) bool {
	return s.policyInForce == other.policyInForce && s.policyAtTip == other.policyAtTip &&
		s.codeOwners.Path == other.codeOwners.Path && bytes.Equal(s.codeOwners.Data, other.codeOwners.Data) &&
		slices.Equal(s.unreviewed, other.unreviewed)
}

// current reports whether there is no need even to merge the pull request again. updatedAt is the review's.
func (in *planInputs) current(b base, updatedAt time.Time, options *Options) bool {
	return !in.approvals.outdated(updatedAt) && in.tip == b.Tip.Commit && in.unchanged(b, options)
}

// unchanged reports whether all is as the plan found it, leaving aside the pull request's own files and its neighbours.
func (in *planInputs) unchanged(b base, options *Options) bool {
	if in.expired() || !in.sameFiles(b) {
		return false
	}
	sources := options.Sources.Snapshot()
	for id, target := range in.targets {
		if !target.unchanged(options.Targets.View(id), in.sources, sources) {
			return false
		}
	}
	return slices.Equal(in.heldAt, options.Approvals.HeldAt(in.teams))
}

// sameFiles reports whether the base has the policy and the planned zones as the plan found them.
func (in *planInputs) sameFiles(b base) bool {
	if !in.touchesZones {
		b = b.withoutDirectPushes()
	}
	for name, versions := range in.zones {
		if versions != b.versionsOf(name) {
			return false
		}
	}
	return in.shared.equal(b.sharedInputs())
}

func (in *planInputs) expired() bool { return !in.expires.IsZero() && time.Now().After(in.expires) }

// digestMerge digests the files that a pull request changes, and the other files of their teams. A strategy or an error in one of
// those can decide what the merge does in any zone, with no zone at the tip showing that it has come or gone. The policy and a
// file of no team bear on all the files in that way.
func digestMerge(dir string, merge gitsync.Merge, tip *zones.Estate) [sha256.Size]byte {
	touched, bearsOnAll := map[zones.Part]bool{}, false
	for _, path := range merge.Touched {
		part := zones.PartOf(dir, zones.File{Path: path})
		touched[part], bearsOnAll = true, bearsOnAll || tip.Teams[string(part)] == nil
	}
	digest := sha256.New()
	fmt.Fprintf(digest, "%q %q %q %q", merge.Touched, merge.Conflicts, merge.CodeOwners.Path, merge.CodeOwners.Data)
	for _, file := range merge.Files {
		if bearsOnAll || touched[zones.PartOf(dir, zones.File(file))] {
			fmt.Fprintf(digest, "%q %v %d:", file.Path, file.Err, len(file.Data))
			digest.Write(file.Data)
		}
	}
	return [sha256.Size]byte(digest.Sum(nil))
}
