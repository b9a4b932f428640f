package report

import (
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones/record"
)

// The JSON field names in this file are a public contract: add to them, never rename them.

// Record is one record set at one provider: how it stands, and where it comes from.
type Record struct {
	Team     string      `json:"team"`
	Zone     record.Name `json:"zone"`
	Provider string      `json:"provider"`
	Name     record.Name `json:"name"`
	Type     record.Type `json:"type"`
	// TTL and Values are what is desired. They are empty for a set that is not.
	TTL    uint32   `json:"ttl"`
	Values []string `json:"values"`
	// Source is the file and line of its record or rule, and From its live source, if any.
	Source string `json:"source"`
	From   string `json:"from,omitempty"`

	// State is "" in the status of an older release. Reason says why it is not synced.
	State  reconcile.SetState `json:"state,omitempty"`
	Reason string             `json:"reason,omitempty"`
	// Live is the set as the provider last listed it. It is nil if there is none, or if the state is unknown.
	Live *Set `json:"live,omitempty"`
	// Wanted is the desired set with its options. It is nil if that equals Live, or if the set is not desired.
	Wanted *Set `json:"wanted,omitempty"`
}

// NewRecord describes one of a target's desired sets, without its state.
func NewRecord(target reconcile.Target, r render.Record) Record {
	return Record{
		Team: r.Team, Zone: target.Zone, Provider: target.Provider, Name: r.Name, Type: r.Type,
		TTL: r.TTL, Values: r.ShownValues(), Source: r.At.String(), From: r.From,
	}
}

// RecordOf describes a set as a target's plan and listing have it.
func RecordOf(target reconcile.Target, s reconcile.Standing) Record {
	r := Record{
		Team: s.Team, Zone: target.Zone, Provider: target.Provider, Name: s.Name, Type: s.Type,
		Source: s.At.String(), From: s.From, State: s.State, Reason: reasonOf(target, s), Live: newJSONSet(s.Live),
	}
	if s.Wanted != nil {
		r.TTL, r.Values = s.Wanted.TTL, s.Wanted.ShownValues()
	}
	if !s.Wanted.Same(s.Live) {
		r.Wanted = newJSONSet(s.Wanted)
	}
	return r
}

func reasonOf(target reconcile.Target, s reconcile.Standing) string {
	if s.State == reconcile.SetHeld {
		return "its " + changeNoun(s.Change.Action) + " is held " + holdReason(s.Change.Hold)
	}
	if s.Problem != nil {
		return s.Problem.Message
	}
	switch s.State {
	case reconcile.SetPending:
		return "its " + changeNoun(s.Change.Action) + " is not made yet, or not listed yet"
	case reconcile.SetFailed:
		return "its " + changeNoun(s.Change.Action) + " failed, and will be tried again"
	case reconcile.SetPartial:
		return "a member of its pool is not known, so no live value is removed"
	case reconcile.SetLingering:
		return "its object has gone, and it stays until the grace period ends"
	case reconcile.SetForeign:
		return "it is not ours, and a desired set cannot stand beside it"
	case reconcile.SetKept:
		return "it is left as it is while the files or sources leave in doubt what is wanted"
	case reconcile.SetUnknown:
		return "there is no current listing from " + target.Provider
	}
	return ""
}

func changeNoun(action reconcile.Action) string {
	return map[reconcile.Action]string{
		reconcile.Create: "creation", reconcile.Update: "update", reconcile.Delete: "deletion", reconcile.Adopt: "adoption",
	}[action]
}

func holdReason(hold reconcile.Hold) string {
	switch hold {
	case reconcile.HeldDryRun:
		return "because the team's strategy is DryRun"
	case reconcile.HeldFrozen:
		return "because DNS is frozen"
	case reconcile.HeldGuard:
		return "by the guard against mass deletion"
	}
	return "until it is approved"
}

// Shown spells the values of a set of that type for people, with the boundaries of their strings where those count.
func (s *Set) Shown(typ record.Type) []string { return s.recordSet(typ).ShownValues() }

// Serving puts the TTL and the options in words, such as "TTL 300" or "TTL auto, proxied".
func (s *Set) Serving() string { return s.recordSet("").Serving() }
