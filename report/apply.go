package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// The JSON field names in this file are a public contract: add to them, never rename them.

// Cause says why the controller made a change. It is "" in the status of an older release.
type Cause string

const (
	// CauseMerge is a commit that changed what the files ask for.
	CauseMerge Cause = "merge"
	// CauseApproval is a plan id that released a held change.
	CauseApproval Cause = "approval"
	// CauseSource is a cluster object that came, changed or went.
	CauseSource Cause = "source"
	// CauseWAN is a move of the WAN IP.
	CauseWAN Cause = "wan"
	// CauseDrift is someone else's change at the provider, which was undone.
	CauseDrift Cause = "drift"
	// CausePinExpired is the end of a pin, after which the files count again.
	CausePinExpired Cause = "pin-expired"
)

// Apply is an entry of the journal: what one pass wrote to one zone at one provider, for one cause.
type Apply struct {
	Time     time.Time   `json:"time"`
	Zone     record.Name `json:"zone"`
	Provider string      `json:"provider"`
	// Commit was in force, whatever the cause.
	Commit gitsync.Hash `json:"commit"`
	Cause  Cause        `json:"cause,omitempty"`
	// Pull is the pull request that caused the changes. It is 0 if none did, or if that is not known.
	Pull int `json:"pull,omitempty"`
	// PullRef is the forge's name for it, such as "#12" or "!12". An older release gives none, so use PullReference.
	PullRef string `json:"pullRef,omitempty"`
	// PullURL is its page, or "" if the forge gives no links.
	PullURL string `json:"pullUrl,omitempty"`
	// Teams are those whose records it touched, sorted.
	Teams   []string `json:"teams"`
	Created int      `json:"created"`
	Updated int      `json:"updated"`
	Deleted int      `json:"deleted"`
	Adopted int      `json:"adopted"`
	Failed  int      `json:"failed"`
	// Drift counts the changes, among those made, that undid someone else's.
	Drift int `json:"drift"`
	// Changes are those that were tried, each with its outcome. OmittedChanges counts those that were cut to bound the
	// journal. The counts above include them.
	Changes        []Change `json:"changes"`
	OmittedChanges int      `json:"omittedChanges,omitempty"`
}

// PullReference names the pull request as its forge does. It is "" if there is none.
func (a Apply) PullReference() string { return pullReference(a.Pull, a.PullRef) }

// pullReference falls back on the form of the forges that were known before the name was recorded.
func pullReference(number int, recorded string) string {
	if number == 0 {
		return ""
	}
	return cmp.Or(recorded, gitsync.Links{}.PullReference(number))
}

// Why gives the cause in words, with the pull request if there is one.
func (a Apply) Why() string {
	words := map[Cause]string{
		CauseMerge:      "merge",
		CauseApproval:   "approval",
		CauseSource:     "change in the cluster",
		CauseWAN:        "WAN IP change",
		CauseDrift:      "drift undone",
		CausePinExpired: "pin expired",
	}[a.Cause]
	switch {
	case a.Pull == 0:
		return words
	case words == "":
		return a.PullReference()
	case a.Cause == CauseApproval:
		return "approval in " + a.PullReference()
	}
	return words + " of " + a.PullReference()
}

// AppliesAt returns the entries that list a change at a name, each with only those changes, and counts to match.
func AppliesAt(applies []Apply, name record.Name) []Apply {
	found := []Apply{}
	for _, apply := range applies {
		narrow := Apply{
			Time: apply.Time, Zone: apply.Zone, Provider: apply.Provider, Commit: apply.Commit,
			Cause: apply.Cause, Pull: apply.Pull, PullRef: apply.PullRef, PullURL: apply.PullURL,
		}
		for _, change := range apply.Changes {
			if change.Name == name {
				narrow.add(change)
			}
		}
		if len(narrow.Changes) > 0 {
			found = append(found, narrow)
		}
	}
	return found
}

// NewApply counts and lists changes that were tried. The caller fills in the time, the commit and the cause.
func NewApply(target reconcile.Target, tried []reconcile.Change) Apply {
	apply := Apply{Zone: target.Zone, Provider: target.Provider, Changes: make([]Change, 0, len(tried))}
	for _, change := range Changes(tried) {
		apply.add(change)
	}
	return apply
}

func (a *Apply) add(change Change) {
	a.Changes = append(a.Changes, change)
	if at, found := slices.BinarySearch(a.Teams, change.Team); !found {
		a.Teams = slices.Insert(a.Teams, at, change.Team)
	}
	if change.Outcome != reconcile.Applied {
		a.Failed++
		return
	}
	switch change.Action {
	case reconcile.Create:
		a.Created++
	case reconcile.Update:
		a.Updated++
	case reconcile.Delete:
		a.Deleted++
	case reconcile.Adopt:
		a.Adopted++
	}
	if change.Drift {
		a.Drift++
	}
}

// Transition gives a change in one line, with its old and its new content.
func (c Change) Transition() string {
	content := func(set *Set) string {
		if set == nil {
			return "nothing"
		}
		shown := set.recordSet(c.Type)
		return fmt.Sprintf("%s (%s)", strings.Join(values(shown), ", "), shown.Serving())
	}
	text := fmt.Sprintf("%s %s: %s -> %s", c.Name, c.Type, content(c.Before), content(c.After))
	if c.Outcome == reconcile.Failed {
		text += ", failed"
	}
	return text
}
