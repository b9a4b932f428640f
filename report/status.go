package report

import (
	"net/netip"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones/record"
)

// The JSON field names in this file are a public contract: add to them, never rename them.

// Status is an installation as people see it: on the page, at /raw and in the cluster. It contains no
// clock reading of its own, so two are equal unless something happened.
type Status struct {
	Owner string `json:"owner"`
	// Leader names the replica that does the work; "" if none does.
	Leader string `json:"leader"`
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
	// Records are the desired sets, sorted by zone, provider, name and type.
	Records []Record `json:"records"`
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
}

// Record is a desired record set and where it comes from.
type Record struct {
	Team     string      `json:"team"`
	Zone     record.Name `json:"zone"`
	Provider string      `json:"provider"`
	Name     record.Name `json:"name"`
	Type     record.Type `json:"type"`
	TTL      uint32      `json:"ttl"`
	Values   []string    `json:"values"`
	// Source is the file and line of its record or rule, and From its live source, if any.
	Source string `json:"source"`
	From   string `json:"from,omitempty"`
}

// NewRecord describes one of a target's desired sets.
func NewRecord(target reconcile.Target, r render.Record) Record {
	return Record{r.Team, target.Zone, target.Provider, r.Name, r.Type, r.TTL, r.ShownValues(), r.At.String(), r.From}
}
