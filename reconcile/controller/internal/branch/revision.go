package branch

import (
	"github.com/zonegate/zonegate/gitsync"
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
	// Needs lists the sources that its zones read.
	Needs Needs

	// Moved is true if this poll put InForce in force. Only then are Previous and Merged set.
	Moved bool
	// Previous was in force before, perhaps in an earlier process. It is None if that is not known.
	Previous *Files
	// Merged lists the pull requests that were merged between the two, newest first.
	Merged []gitsync.Pull

	// Tip is the newest commit of the branch. It is None until Git has answered.
	Tip *Files
	// Unreviewed lists the commits after InForce, which no merged pull request produced, newest first.
	Unreviewed []gitsync.Commit
	// Refused is set while the newest merged commit cannot be put in force.
	Refused *Refusal
	// Stale is true if this poll failed, so that the branch may have moved on.
	Stale bool
}

// Refusal is a merged commit that is not in force, because its policy has an error.
type Refusal struct {
	Commit   gitsync.Hash
	Merged   []gitsync.Pull
	Problems []record.Problem
}

// Files is the files of one commit, parsed.
type Files struct {
	Commit     gitsync.Hash
	Estate     *zones.Estate
	CodeOwners gitsync.File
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
	return &Files{Commit: snapshot.Commit, Estate: zones.Load(dir, files, like.Estate), CodeOwners: snapshot.CodeOwners}
}

func (v *Files) usable() bool { return v.Estate.Policy != nil }

// Needs lists the sources that are read by all the zones of a commit, and by each.
type Needs struct {
	All    render.Needs
	ByZone map[record.Name]*render.Needs
}

// needsOf finds what a commit's zones read. It walks only those that differ from the revision's.
func (r Revision) needsOf(next *Files) Needs {
	needs := Needs{ByZone: make(map[record.Name]*render.Needs, len(next.Estate.Zones))}
	for name, zone := range next.Estate.Zones {
		ofZone := r.Needs.ByZone[name]
		if zone != r.InForce.Estate.Zones[name] {
			ofZone = &render.Needs{}
			ofZone.Add(zone)
		}
		needs.ByZone[name] = ofZone
		needs.All.Join(*ofZone)
	}
	return needs
}
