package report

import (
	"net/netip"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/zones/record"
)

// The JSON field names in this file are a public contract: add to them, never rename them.

// Status is an installation as people see it: on the page, at /raw and in the cluster. Apart from Published
// and the times in Readings, two are equal unless something happened.
type Status struct {
	Owner string `json:"owner"`
	// Leader names the replica that does the work; "" if none does.
	Leader string `json:"leader"`
	// LeaderAddress is where followers reach its status listener. It is given only with leader election.
	LeaderAddress netip.AddrPort `json:"leaderAddress,omitzero"`
	// Commit is in force; "" if none is.
	Commit gitsync.Hash `json:"commit"`
	WAN    WAN          `json:"wan"`
	Teams  []Team       `json:"teams"`
	// Problems are sorted, errors first.
	Problems []record.Problem `json:"problems"`
	// Changes are those that are held or have failed.
	Changes []Change `json:"changes"`
	// Applies are the most recent, newest first.
	Applies []Apply `json:"applies"`
	// DroppedApplies counts the entries that the journal has dropped to make room.
	DroppedApplies int `json:"droppedApplies,omitempty"`
	// Records are the desired sets, sorted by zone, provider, name and type.
	Records []Record `json:"records"`
	// Unwanted are the live sets that are not desired: ours that are yet to go, and foreign ones that are in the way.
	Unwanted []Record `json:"unwanted,omitempty"`
	// Pins and Freeze are those that hold now.
	Pins   []StatusPin  `json:"pins,omitempty"`
	Freeze StatusFreeze `json:"freeze,omitzero"`
	// Readings say how current each input is.
	Readings []Reading `json:"readings,omitempty"`
	// Links lead to the repository's web pages.
	Links gitsync.Links `json:"links,omitzero"`
	// Published is when the leader wrote this copy for its followers. It is zero in the leader's own status.
	Published time.Time `json:"published,omitzero"`
	// Omitted counts what was cut from the lists to fit a size limit.
	Omitted Omitted `json:"omitted,omitzero"`
}

// WAN is the site's public addresses, as far as they are known.
type WAN struct {
	IPv4 netip.Addr `json:"ipv4,omitzero"`
	IPv6 netip.Addr `json:"ipv6,omitzero"`
}

// Omitted counts the items cut from a Status.
type Omitted struct {
	Teams    int `json:"teams,omitempty"`
	Problems int `json:"problems,omitempty"`
	Changes  int `json:"changes,omitempty"`
	Records  int `json:"records,omitempty"`
	Unwanted int `json:"unwanted,omitempty"`
	Applies  int `json:"applies,omitempty"`
	Readings int `json:"readings,omitempty"`
	Pins     int `json:"pins,omitempty"`
}
