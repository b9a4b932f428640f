package state

import (
	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/zones"
)

// Withheld is the saved verdict on a part of the commit in force that nobody with the right has approved. The part's files
// are in force as an earlier commit has them.
type Withheld struct {
	Part zones.Part `json:"part"`
	// From is that earlier commit.
	From gitsync.Hash `json:"from"`
	// Pulls lists the newest pull requests that changed the part without approval. A direct push adds none.
	Pulls []int `json:"pulls,omitempty"`
	// Undecided lists the merges that may have been approved, oldest first.
	Undecided []Undecided `json:"undecided,omitempty"`
	// MayBeLive lists the merges that an earlier process has judged too, perhaps otherwise, oldest first.
	MayBeLive []gitsync.Hash `json:"mayBeLive,omitempty"`
}

// Undecided is a merge that was approved by people who may be in a team that the forge does not show.
type Undecided struct {
	Pull
	// Approvers are the users who approved, and Reviewers are the users and teams who had the right to.
	Approvers []string `json:"approvers"`
	Reviewers []string `json:"reviewers"`
}
