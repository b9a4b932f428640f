package lint

import (
	"slices"

	"github.com/zonegate/zonegate/zones"
)

// WithOverlays returns the findings that still hold if some providers are overlays: resolvers that answer from their
// own sets first, and from public DNS otherwise. What is missing at one of those is found in public DNS, no name hides
// a wildcard there, and a zone that is only there needs no delegation.
func (f *Findings) WithOverlays(overlay func(provider string) bool) *Findings {
	onlyAtOverlays := func(zone *zones.Zone) bool {
		return !slices.ContainsFunc(zone.Providers, func(provider string) bool { return !overlay(provider) })
	}
	kept := *f
	kept.hidden = slices.DeleteFunc(slices.Clone(f.hidden), func(h hidden) bool { return overlay(h.provider) })
	kept.orphans = slices.DeleteFunc(slices.Clone(f.orphans), func(o orphan) bool { return onlyAtOverlays(o.child) })
	kept.dangling = nil
	for _, d := range f.dangling {
		// A record that names the overlay is served by it, and so needs its target there.
		d.gaps = slices.DeleteFunc(slices.Clone(d.gaps), func(g gap) bool {
			return overlay(g.provider) && !slices.Contains(d.Providers, g.provider) && !onlyAtOverlays(d.home)
		})
		if len(d.gaps) > 0 {
			kept.dangling = append(kept.dangling, d)
		}
	}
	return &kept
}
