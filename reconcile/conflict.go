package reconcile

import (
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
	default:
		return ""
	}
	for _, o := range occupants {
		switch {
		case o.leaving || !o.Type.Clashes(want.Type):
		case p.zone.IgnoresSet(o.Key()):
			return fmt.Sprintf("cannot stand beside the %s there, which is on the policy's ignore list and so is never deleted", o.Type)
		case o.ours:
			return fmt.Sprintf("cannot stand beside the %s there, which is kept until the team's other problems are mended", o.Type)
		case o.guessedFrom != "":
			return fmt.Sprintf("cannot stand beside the %s there, which seems to be managed by %.80s, by the marker %s; %s", o.Type, o.owner, o.guessedFrom, endGuessing)
		case slices.Contains(p.zone.TakeOverFrom, o.owner):
			return fmt.Sprintf("cannot stand beside the %s there, which is managed by %.80s; declare that %[1]s first so that it is taken over, then change it", o.Type, o.owner)
		case o.owner != "":
			return fmt.Sprintf("cannot stand beside the %s there, which is managed by %.80s", o.Type, o.owner)
		default:
			return fmt.Sprintf("cannot stand beside the %s there, which is not Zonegate's; remove that at the provider, or declare it first so that it is adopted", o.Type)
		}
	}
	return ""
}

// overwritesOthers reports whether a set holds, beside a marker, values that the desired set lacks.
func overwritesOthers(current occupant, want *record.Set) bool {
	if _, isMarker := externaldns.Owner(current.Set); !isMarker {
		return false
	}
	rest := externaldns.Without(current.Set, current.owner)
	return rest != nil && !rest.SameValues(want)
}
