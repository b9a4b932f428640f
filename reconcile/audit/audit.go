// Package audit finds what is live at the providers and should be looked at: sets that the files do not account for,
// differences between a zone's providers, and targets and delegations that lead nowhere. All of it is pure but Resolver.
package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// Code names a kind of finding. Codes are a public contract.
type Code string

// The codes; docs/commands.md says what each means.
const (
	Unmanaged      Code = "unmanaged"
	OtherOwner     Code = "other-owner"
	Differs        Code = "differs"
	SourceGone     Code = "source-gone"
	Dangling       Code = "dangling"
	LameDelegation Code = "lame-delegation"
)

// gravestFirst is the order of findings. The first three can let a stranger answer for a name.
var gravestFirst = []Code{Dangling, LameDelegation, SourceGone, Differs, OtherOwner, Unmanaged}

// Finding is one thing to look at. Its JSON field names are a public contract.
type Finding struct {
	Code Code        `json:"code"`
	Name record.Name `json:"name"`
	// Type is "" for a record that leaves its type to a source, and has no live set.
	Type     record.Type `json:"type"`
	Zone     record.Name `json:"zone"`
	Provider string      `json:"provider"`
	// Team is the name's holder.
	Team    string `json:"team"`
	Message string `json:"message"`
}

// Result is a whole audit.
type Result struct {
	// Findings are sorted, the gravest code first.
	Findings []Finding
	// Unchecked lists the checks that could not be made. Each has the code that it looked for, and the reason as its message.
	Unchecked []Finding
	// Problems are sorted, errors first. With an error, the findings may be incomplete.
	Problems []record.Problem
	// Resolved is true if targets and delegations were looked up.
	Resolved bool
}

// Run audits the targets that could be read. answers has the resolver's answers to Questions, and is nil if there
// is no resolver.
func Run(surveys []*reconcile.Survey, answers Answers) Result {
	result := Result{Resolved: answers != nil}
	byZone := map[record.Name][]*reconcile.Survey{}
	for _, survey := range surveys {
		byZone[survey.Target.Zone] = append(byZone[survey.Target.Zone], survey)
		result.checkOwners(survey)
		result.checkSources(survey)
	}
	for _, providers := range byZone {
		result.compareProviders(providers)
	}
	if result.Resolved {
		result.checkTargets(surveys, answers)
		result.checkDelegations(surveys, answers)
	}
	result.Findings, result.Unchecked = sortFindings(result.Findings), sortFindings(result.Unchecked)
	result.Problems = record.SortProblems(result.Problems)
	return result
}

func newFinding(code Code, at *reconcile.Survey, key record.Key, format string, args ...any) Finding {
	return Finding{
		Code: code, Name: key.Name, Type: key.Type, Zone: at.Target.Zone, Provider: at.Provider, Team: at.Zone.Holder(key.Name),
		Message: fmt.Sprintf(format, args...),
	}
}

func (r *Result) found(code Code, at *reconcile.Survey, key record.Key, format string, args ...any) {
	r.Findings = append(r.Findings, newFinding(code, at, key, format, args...))
}

func (r *Result) cannotCheck(code Code, at *reconcile.Survey, key record.Key, format string, args ...any) {
	r.Unchecked = append(r.Unchecked, newFinding(code, at, key, format, args...))
}

func sortFindings(findings []Finding) []Finding {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(slices.Index(gravestFirst, a.Code)-slices.Index(gravestFirst, b.Code), cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Type, b.Type), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(findings)
}
