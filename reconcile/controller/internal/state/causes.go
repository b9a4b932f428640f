package state

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/zonegate/zonegate/zones/record"
)

// maxCausesSize bounds the JSON of the causes, in bytes.
const maxCausesSize = 96 << 10

// Causes is what the next process needs to say why it makes a change. Package causes describes it. No decision depends on it.
type Causes struct {
	Trails []Trail `json:"trails,omitempty"`
	// Approvals holds the pull request that added each plan id.
	Approvals map[string]PullLink `json:"approvals,omitempty"`
	// Cut is true if a trail with edits was left out.
	Cut bool `json:"cut,omitempty"`
}

// PullLink is a pull request and its page. The zero value is none.
type PullLink struct {
	Number int    `json:"pull,omitempty"`
	URL    string `json:"url,omitempty"`
}

// Trail is the stored form of one target's trail.
type Trail struct {
	Zone     record.Name   `json:"zone"`
	Provider string        `json:"provider"`
	Edits    []Edit        `json:"edits,omitempty"`
	Unsure   bool          `json:"unsure,omitempty"`
	Sourced  []byte        `json:"sourced,omitzero"`
	Pinned   []record.Name `json:"pinned,omitempty"`
}

// Edit lists, each as "name type", the sets that a pull request changed and that are not live yet.
type Edit struct {
	PullLink
	Sets []string `json:"sets"`
}

// IsEmpty reports whether there is nothing to save.
func (t *Trail) IsEmpty() bool {
	return len(t.Edits) == 0 && !t.Unsure && t.Sourced == nil && len(t.Pinned) == 0
}

// fit returns as much as fits in room, the smallest trails first. A trail that is too large loses its digests, and then its edits.
func (c Causes) fit(room int) Causes {
	var fitted Causes
	if size := sizeOf(c.Approvals); size <= room {
		fitted.Approvals = c.Approvals
		room -= size
	}
	type sized struct {
		Trail
		size int
	}
	trails := make([]sized, len(c.Trails))
	for i, trail := range c.Trails {
		trails[i] = sized{Trail: trail, size: sizeOf(trail)}
	}
	slices.SortFunc(trails, func(a, b sized) int {
		return cmp.Or(a.size-b.size, cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Provider, b.Provider))
	})
	for _, trail := range trails {
		if trail.size > room {
			trail.Sourced = nil
			trail.size = sizeOf(trail.Trail)
		}
		if trail.size > room {
			trail.Unsure, trail.Edits = trail.Unsure || len(trail.Edits) > 0, nil
			trail.size = sizeOf(trail.Trail)
		}
		if trail.size > room {
			fitted.Cut = fitted.Cut || trail.Unsure
		} else if !trail.IsEmpty() {
			fitted.Trails = append(fitted.Trails, trail.Trail)
			room -= trail.size
		}
	}
	return fitted
}

// sizeOf returns the length of a value's JSON, with the comma that follows it in a list.
func sizeOf[T any](value T) int {
	data, _ := json.Marshal(value) // the stored types have nothing that cannot be encoded
	return len(data) + 1
}
