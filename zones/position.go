package zones

import "github.com/zonegate/zonegate/zones/record"

// ZoneAt returns the place in the policy that lists a zone.
func (p *Policy) ZoneAt(zone record.Name) record.Position {
	return record.Position{File: p.Path, Line: p.zoneLines[zone]}
}
