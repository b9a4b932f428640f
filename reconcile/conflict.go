package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones/externaldns"
	"github.com/zonegate/zonegate/zones/record"
)

const endGuessing = "under externalDNS in the policy give external-dns's prefix, suffix or wildcard word, or guess: false if it has none"

// conflict says why a desired set may not be written, in words that follow its name, or "".
func (p *planner) conflict(want *render.Record, current occupant, occupants []occupant) string {
	switch {
	case p.registry.foreign(current.claim) && current.guessedFrom != "":
		return fmt.Sprintf("seems to be managed by %.80s, by the marker %s; %s, and to take it over list that owner under takeOverFrom",
			current.owner, current.guessedFrom, endGuessing)
	case p.registry.foreign(current.claim):
		return fmt.Sprintf("is managed by %.80s; remove it there, or list that owner under takeOverFrom in the policy", current.owner)
	case current.Set == nil:
		if exposed := p.exposedBy(want.Key()); exposed != nil {
			return fmt.Sprintf("would take the marker of %.80s that seems to be for %s, which would then be deleted; %s",
				current.owner, exposed.Key(), endGuessing)
		}
	case current.Opaque:
		return "exists in a form that Zonegate cannot manage; remove it at the provider first"
	case current.external && p.strandedBy(want.Set) != nil:
		return fmt.Sprintf("holds the marker by which %.80s claims %s; declare that too, or remove it at the provider", current.owner, p.strandedBy(want.Set).Key())
	case current.doubtful && !want.Adopt && !current.Same(want.Set):
		return fmt.Sprintf("already exists with other content (%s, %.120q), and the marker of %.80s may be another record's; to overwrite it, give its record adopt: true",
			current.Serving(), strings.Join(current.ShownValues(), ", "), current.owner)
	case current.external && !want.Adopt && overwritesOthers(current, want.Set):
		return fmt.Sprintf("holds a marker of %.80s beside other values that differ; to overwrite them, give its record adopt: true", current.owner)
	case !current.ours && current.owner == "" && !want.Adopt && !current.Same(want.Set):
		return fmt.Sprintf("already exists with other content (%s, %.120q) and is not Zonegate's; to overwrite it, give its record adopt: true",
			current.Serving(), strings.Join(current.ShownValues(), ", "))
	}
	for _, o := range occupants {
		neighbour := cmp.Or(o.desired, o.Set)
		switch {
		case o.leaving || !neighbour.Clashes(want.Set):
		case current.Set == nil:
			return fmt.Sprintf("cannot stand beside the %s there, which %s", o.Type, p.whyItStays(o))
		case !neighbour.Clashes(current.Set):
			return fmt.Sprintf("can stand beside the %s there only while it is proxied, and that %[1]s %s", o.Type, p.whyItStays(o))
		}
	}
	return ""
}

// whyItStays says why a live set that is in the way is not deleted, in words that follow "which".
func (p *planner) whyItStays(o occupant) string {
	switch {
	case p.zone.IgnoresSet(o.Key()):
		return "is on the policy's ignore list and so is never deleted"
	case o.desired != nil:
		return "a cluster object asks for"
	case o.ours && slices.Contains(p.plan.Lingering, o.Key()):
		return "is kept until deleteAfter has passed"
	case o.ours:
		return "is kept until the team's other problems are mended"
	case o.guessedFrom != "":
		return fmt.Sprintf("seems to be managed by %.80s, by the marker %s; %s", o.owner, o.guessedFrom, endGuessing)
	case slices.Contains(p.zone.TakeOverFrom, o.owner):
		return fmt.Sprintf("is managed by %.80s; declare that %s first so that it is taken over, then change it", o.owner, o.Type)
	case o.owner != "":
		return fmt.Sprintf("is managed by %.80s", o.owner)
	}
	return "is not Zonegate's; remove that at the provider, or declare it first so that it is adopted"
}

// overwritesOthers reports whether a set holds, beside a marker, values that the desired set lacks.
func overwritesOthers(current occupant, want *record.Set) bool {
	if _, isMarker := externaldns.Owner(current.Set); !isMarker {
		return false
	}
	rest := externaldns.Without(current.Set, current.owner)
	return rest != nil && !rest.SameValues(want)
}
