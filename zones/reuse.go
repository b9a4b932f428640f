package zones

import (
	"maps"
	"reflect"
	"slices"

	"github.com/zonegate/zonegate/zones/record"
)

// sharing replaces each block that has not changed with that of the file's earlier version, which may be
// nil. The block is then in memory once, and later loads can compare it by its pointer.
func (f *teamFile) sharing(earlier *teamFile) *teamFile {
	if earlier == nil {
		return f
	}
	for i, b := range f.blocks[:min(len(f.blocks), len(earlier.blocks))] {
		if reflect.DeepEqual(b, earlier.blocks[i]) {
			f.blocks[i] = earlier.blocks[i]
		}
	}
	return f
}

// settingsOf returns the previous estate's settings if only records have changed, and else nil.
func (e *Estate) settingsOf(previous *Estate, blocks map[record.Name][]*block) map[record.Name]*Setting {
	sameStanding := func(a, b *Team) bool { return a.Strategy == b.Strategy && a.Partial == b.Partial }
	if e.Policy != previous.Policy || e.unattributed != previous.unattributed || !maps.EqualFunc(e.Teams, previous.Teams, sameStanding) {
		return nil
	}
	settings := make(map[record.Name]*Setting, len(previous.Zones))
	for name, zone := range previous.Zones {
		// A parent's records may be misfiled, which bears on a child's setting, and a child's rules bear on its parent's.
		_, isChild := e.Policy.ZoneOf(name.Parent())
		harmless := func(a, b *block) bool {
			return a == b || len(zone.children) == 0 && (!isChild || len(a.rules) == 0) && a.team == b.team && (len(a.rules) == 0) == (len(b.rules) == 0)
		}
		if !slices.EqualFunc(zone.blocks, blocks[name], harmless) {
			return nil
		}
		settings[name] = zone.Setting
	}
	return settings
}
