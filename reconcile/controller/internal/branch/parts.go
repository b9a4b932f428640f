package branch

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/zones"
)

// Parts holds the zone files of one version by their part, each sorted by path.
type Parts map[zones.Part][]gitsync.File

// PartsOf sorts the zone files of the directory dir into their parts.
func PartsOf(dir string, files []gitsync.File) Parts {
	parts := Parts{}
	for _, file := range files {
		part := zones.PartOf(dir, zones.File(file))
		parts[part] = append(parts[part], file)
	}
	return parts
}

// Parts returns the files by their part. The caller may change the map.
func (f *Files) Parts(dir string) Parts { return PartsOf(dir, f.zoneFiles) }

// Same reports whether another version has the same files in a part.
func (p Parts) Same(other Parts, part zones.Part) bool {
	return slices.EqualFunc(p[part], other[part], sameFile)
}

// Differing lists, sorted, the parts in which another version has a file more, a file less, or other content.
func (p Parts) Differing(other Parts) []zones.Part {
	all := slices.AppendSeq(slices.Collect(maps.Keys(p)), maps.Keys(other))
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(part zones.Part) bool { return p.Same(other, part) })
}

// With returns a version that has the given parts as another has them.
func (p Parts) With(other Parts, parts ...zones.Part) Parts {
	mixed := maps.Clone(p)
	for _, part := range parts {
		mixed[part] = other[part]
	}
	return mixed
}

// Snapshot joins the parts under the name of a commit.
func (p Parts) Snapshot(commit gitsync.Hash, codeOwners gitsync.File) gitsync.Snapshot {
	files := slices.Concat(slices.Collect(maps.Values(p))...)
	slices.SortFunc(files, func(a, b gitsync.File) int { return cmp.Compare(a.Path, b.Path) })
	return gitsync.Snapshot{Commit: commit, Files: files, CodeOwners: codeOwners}
}
