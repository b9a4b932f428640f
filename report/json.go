package report

import (
	"encoding/json"
	"io"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// The JSON field names in this file are a public contract: add to them, never rename them.

// Team is the JSON form of a team's status.
type Team struct {
	Name     string           `json:"name"`
	Health   reconcile.Health `json:"health"`
	Strategy zones.Strategy   `json:"strategy"`
	PlanID   string           `json:"planId,omitempty"`
	// ApproveIn is the file into which the plan id is best pasted.
	ApproveIn string `json:"approveIn,omitempty"`
	// ReplaceApprove is true if that file has an approve line already, which the new one has to replace.
	ReplaceApprove bool     `json:"replaceApprove,omitempty"`
	Records        int      `json:"records"`
	Held           int      `json:"held"`
	Reasons        []string `json:"reasons"`
}

// Teams converts statuses to their JSON form, in which no list is null.
func Teams(statuses []reconcile.TeamStatus) []Team {
	teams := make([]Team, len(statuses))
	for i, t := range statuses {
		teams[i] = Team{
			Name: t.Name, Health: t.Health, Strategy: t.Strategy, PlanID: t.PlanID, ApproveIn: t.ApproveIn, ReplaceApprove: t.ReplaceApprove,
			Records: t.Records, Held: t.Held, Reasons: append([]string{}, t.Reasons...),
		}
	}
	return teams
}

// Change is the JSON form of a change.
type Change struct {
	Team     string            `json:"team"`
	Zone     record.Name       `json:"zone"`
	Provider string            `json:"provider"`
	Action   reconcile.Action  `json:"action"`
	Name     record.Name       `json:"name"`
	Type     record.Type       `json:"type"`
	Held     bool              `json:"held"`
	Source   string            `json:"source,omitempty"`
	From     string            `json:"from,omitempty"`
	Outcome  reconcile.Outcome `json:"outcome,omitempty"`
	Approved bool              `json:"approved"`
	Drift    bool              `json:"drift"`
	Before   *Set              `json:"before,omitempty"`
	After    *Set              `json:"after,omitempty"`
}

// Changes converts changes to their JSON form.
func Changes(changes []reconcile.Change) []Change {
	converted := make([]Change, len(changes))
	for i := range changes {
		c := &changes[i]
		converted[i] = Change{
			Team: c.Team, Zone: c.Zone, Provider: c.Provider, Action: c.Action, Name: c.Name, Type: c.Type,
			Held: c.Hold != "", Source: c.At.String(), From: c.From, Outcome: c.Outcome,
			Approved: c.Approved, Drift: c.Drift, Before: newJSONSet(c.Before), After: newJSONSet(c.After),
		}
	}
	return converted
}

// Set is the JSON form of a record set's content.
type Set struct {
	TTL    uint32   `json:"ttl"`
	Values []string `json:"values"`
	// Strings lists the strings of each TXT or SPF record. It is left out unless the set has boundaries that count.
	Strings [][]string `json:"strings,omitempty"`
	// Proxied and AutoTTL are left out unless they are true.
	Proxied bool `json:"proxied,omitempty"`
	AutoTTL bool `json:"autoTTL,omitempty"`
}

func newJSONSet(set *record.Set) *Set {
	if set == nil {
		return nil
	}
	converted := &Set{TTL: set.TTL, Values: append([]string{}, set.Values...), Proxied: set.IsProxied(), AutoTTL: set.AutoTTL}
	if set.BoundariesCount() {
		for _, value := range set.ExactValues() {
			converted.Strings = append(converted.Strings, value.Parts())
		}
	}
	return converted
}

// recordSet is the reverse of newJSONSet.
func (s *Set) recordSet(typ record.Type) *record.Set {
	set := record.Set{Type: typ, TTL: s.TTL, Values: s.Values}
	if len(s.Strings) > 0 {
		values := make([]record.Value, len(s.Strings))
		for i, parts := range s.Strings {
			values[i] = record.TextValue(parts...)
		}
		set = record.NewExactSet("", typ, s.TTL, values...)
	}
	set.Options = record.Options{Proxied: record.SwitchOf(s.Proxied), AutoTTL: s.AutoTTL}
	return &set
}

type jsonProblem struct {
	Severity record.Severity `json:"severity"`
	Code     record.Code     `json:"code"`
	Message  string          `json:"message"`
	Team     string          `json:"team,omitempty"`
	record.Position
}

type jsonSummary struct {
	Changes  []Change      `json:"changes"`
	Problems []jsonProblem `json:"problems"`
	Teams    []Team        `json:"teams"`
}

// JSON writes a summary as one object with the arrays changes, problems and teams.
func JSON(w io.Writer, s reconcile.Summary) error { return writeJSON(w, newJSONSummary(s)) }

func newJSONSummary(s reconcile.Summary) jsonSummary {
	doc := jsonSummary{Changes(s.Changes), make([]jsonProblem, len(s.Problems)), Teams(s.Teams)}
	for i, p := range s.Problems {
		doc.Problems[i] = jsonProblem{Severity: p.Severity, Code: p.Code, Message: p.Message, Team: p.Team, Position: p.Position}
	}
	return doc
}

func writeJSON[Document any](w io.Writer, doc Document) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(doc)
}
