package branch

import (
	"github.com/zonegate/zonegate/gitsync"
)

// Snapshot returns the files that the estate was parsed from. They need not be exactly those of the commit: a pull
// request's are merged onto the tip.
func (f *Files) Snapshot() gitsync.Snapshot {
	return gitsync.Snapshot{Commit: f.Commit, Files: f.zoneFiles, CodeOwners: f.CodeOwners}
}
