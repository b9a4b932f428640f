package branch

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller/internal/state"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Revision is the branch as one poll found it. It and all that it points to are never modified.
type Revision struct {
	// InForce is the commit that DNS should match. It is None until there is one.
	InForce *Files
	// Pull is the pull request whose merge put it in force, or 0 if that is not known.
	Pull int
	// Needs lists the sources that its zones, and those of Later, read.
	Needs Needs

	// Moved is true if this poll put InForce in force. Only then are Previous, BeforeMerge and Merged set.
	Moved bool
	// Previous was in force before, perhaps in an earlier process. With no saved state it is BeforeMerge.
	Previous *Files
	// BeforeMerge has the files as they were before the merges that InForce brought. It is None if that is not known.
	BeforeMerge *Files
	// Merged lists those merges, newest first.
	Merged []gitsync.Merged

	// Tip is the newest commit of the branch. It is None until Git has answered.
	Tip *Files
	// Later holds the newest commits after InForce that change the zone files, newest first.
	Later []*Files
	// Unreviewed lists the commits after the newest merge that change the zone files or CODEOWNERS, newest first.
	Unreviewed []gitsync.Commit
	// Unsettled is true for a short while in which some of those may yet turn out to be merges.
	Unsettled bool
	// Refused is set while the newest merged commit cannot be put in force.
	Refused *Refusal
	// Stale is true if this poll failed, so that the branch may have moved on.
	Stale bool
	// Changed is true if the passes have something new to work from: InForce, Later or Unverified.
	Changed bool

	// directPushes are those of Unreviewed that are known to have had no pull request.
	directPushes []gitsync.Commit
}

// Unverified is true if InForce comes from the saved state, and Git has not yet said what came after it.
func (r Revision) Unverified() bool { return r.Tip == None }

// LaterZones returns what reconcile.StepInput needs as Later for a zone.
func (r Revision) LaterZones(name record.Name) []*zones.Zone {
	var later []*zones.Zone
	for _, files := range r.Later {
		if zone := files.Estate.Zones[name]; files.usable() && !slices.Contains(later, zone) {
			later = append(later, zone)
		}
	}
	if len(later) > 0 && later[0] == r.InForce.Estate.Zones[name] {
		return nil
	}
	return later
}

// Refusal is a merged commit that is not in force, because its policy has an error.
type Refusal struct {
	Commit   gitsync.Hash
	Merged   []gitsync.Merged
	Problems []record.Problem
}

// Files is the files of one commit, parsed.
type Files struct {
	Commit     gitsync.Hash
	Estate     *zones.Estate
	CodeOwners gitsync.File
	// zoneFiles are what Estate was parsed from.
	zoneFiles []gitsync.File
	// withheld lists the parts in which those are an earlier commit's, for want of approval.
	withheld []state.Withheld
}

// None stands for no commit. It has no policy, no teams and no zones.
var None = &Files{Estate: &zones.Estate{}}

// Parse reads the files of the directory dir. Whatever they have in common with like is shared with it, so
// that a zone that did not change is the same pointer in both.
func Parse(dir string, snapshot gitsync.Snapshot, like *Files) *Files {
	files := make([]zones.File, len(snapshot.Files))
	for i, file := range snapshot.Files {
		files[i] = zones.File(file)
	}
	return &Files{Commit: snapshot.Commit, Estate: zones.Load(dir, files, like.Estate), CodeOwners: snapshot.CodeOwners, zoneFiles: snapshot.Files}
}

func (f *Files) usable() bool { return f.Estate.Policy != nil }

func sameFile(a, b gitsync.File) bool {
	return a.Path == b.Path && bytes.Equal(a.Data, b.Data) && (a.Err == nil) == (b.Err == nil)
}

func (f *Files) sameZoneFiles(other *Files) bool {
	return slices.EqualFunc(f.zoneFiles, other.zoneFiles, sameFile)
}

// SamePaths reports whether another commit has zone files of the same names.
func (f *Files) SamePaths(other *Files) bool {
	return slices.EqualFunc(f.zoneFiles, other.zoneFiles, func(a, b gitsync.File) bool { return a.Path == b.Path })
}

// ChangedSince lists the paths of the zone files that another commit lacks, or has with other content.
func (f *Files) ChangedSince(other *Files) []string {
	var paths []string
	for _, file := range f.zoneFiles {
		i, found := slices.BinarySearchFunc(other.zoneFiles, file.Path, func(file gitsync.File, path string) int { return cmp.Compare(file.Path, path) })
		if !found || !sameFile(file, other.zoneFiles[i]) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// Needs lists the sources that are read by all the zones of a commit, and by each.
type Needs struct {
	All    render.Needs
	ByZone map[record.Name]*render.Needs
}

// findNeeds finds what the revision's zones read. It walks only those that differ from the last revision's.
func (r Revision) findNeeds(last Revision) Needs {
	needs := Needs{ByZone: make(map[record.Name]*render.Needs, len(r.InForce.Estate.Zones))}
	for name, zone := range r.InForce.Estate.Zones {
		ofZone, later := last.Needs.ByZone[name], r.LaterZones(name)
		if zone != last.InForce.Estate.Zones[name] || !slices.Equal(later, last.LaterZones(name)) {
			ofZone = &render.Needs{}
			for _, version := range append(later, zone) {
				if version != nil {
					ofZone.Add(version)
				}
			}
		}
		needs.ByZone[name] = ofZone
		needs.All.Join(*ofZone)
	}
	return needs
}
