package reconcile

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones/record"
)

// Target is one zone at one provider: the unit that is read, planned and applied.
type Target struct {
	Zone     record.Name
	Provider string
}

func (t Target) String() string { return string(t.Zone) + " at " + t.Provider }

// Compare orders targets by zone, then provider.
func (t Target) Compare(other Target) int {
	return cmp.Or(cmp.Compare(t.Zone, other.Zone), cmp.Compare(t.Provider, other.Provider))
}

// Action is what a change does to a record set.
type Action string

// Adopt takes ownership of a set that is already as desired, and changes no answer.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	Adopt  Action = "adopt"
)

// Hold is why a change waits for approval; "" if it does not.
type Hold string

// The reasons to hold a change.
const (
	HeldDryRun Hold = "dry-run"
	HeldGuard  Hold = "delete-guard"
	HeldFrozen Hold = "frozen"
)

// Outcome is what became of a change; "" until it has been tried.
type Outcome string

// The outcomes.
const (
	Applied Outcome = "applied"
	Failed  Outcome = "failed"
)

// Change is one difference between a desired and a live record set.
type Change struct {
	Target
	record.Key
	Team   string
	Action Action
	// Before is nil for Create, and After for Delete.
	Before, After *record.Set
	// At is the record or rule that asks for it, and From its live source. A deletion has neither.
	At   record.Position
	From string
	// Object is the cluster object that it comes from, if any.
	Object *render.Object
	Hold   Hold
	// Approved is true if it would be held but for an approved plan id.
	Approved bool
	// Drift is true if it restores a set that was right before, and that someone else has changed.
	Drift bool
	// PinExpired is true if a pin has kept it back, and has now expired or been removed.
	PinExpired bool
	Outcome    Outcome
	// Unconfirmed is true if the provider accepted it, and the zone could not be read back or does not list it yet.
	Unconfirmed bool

	// mark is the edit of the ownership mark that goes with it, if any.
	mark provider.Edit
	// claims is true if Before is not ours, and the change makes it so.
	claims bool
	// counted is true for a deletion that counts for the guard, and unshown if that is for the loss of its object.
	counted, unshown bool
	// needsRoom is true if it fits in the zone's quota only after the plan's deletions.
	needsRoom bool
	// inTheWay is true for the deletion of a set that a desired one cannot stand beside.
	inTheWay bool
	// share is set if it changes only its team's part of a shared TXT set. The plan may then have other changes of that set.
	share *share
	// rule says why the guard holds it.
	rule GuardRule
}

// Fingerprint identifies what the change does. It leaves out the position, which moves when an
// approval is pasted into the file.
func (c *Change) Fingerprint() string {
	text := fmt.Appendf(nil, "%q %q %q %q %q %q", c.Team, c.Zone, c.Provider, c.Action, c.Name, c.Type)
	for _, set := range []*record.Set{c.Before, c.After} {
		if set != nil {
			text = fmt.Appendf(text, " %d %q", set.TTL, set.Values)
			if set.BoundariesCount() {
				text = fmt.Appendf(text, " strings=%q", set.ShownValues())
			}
			if set.Options != (record.Options{}) {
				text = fmt.Appendf(text, " proxied=%d auto=%t", set.Proxied, set.AutoTTL)
			}
		}
	}
	if c.share != nil {
		text = c.share.describe(c)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// Subject tells the changes of one plan apart.
type Subject struct {
	record.Key
	// Sharer is the team whose values of a shared TXT set are changed. It is "" for a change of a whole set.
	Sharer string
}

// Subject returns what the change is about.
func (c *Change) Subject() Subject {
	if c.share == nil {
		return Subject{Key: c.Key}
	}
	return Subject{Key: c.Key, Sharer: c.Team}
}

// byName yields the runs of changes that share a name. The changes are sorted by key.
func byName(changes []Change) func(yield func([]Change) bool) {
	return func(yield func([]Change) bool) {
		for start, end := 0, 0; start < len(changes); start = end {
			for end < len(changes) && changes[end].Name == changes[start].Name {
				end++
			}
			if !yield(changes[start:end]) {
				return
			}
		}
	}
}
