package record

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// Severity says whether a problem holds something back.
type Severity string

// An error holds something back and fails the command or the pull request. A warning does neither.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Code names a kind of problem. Codes are a public contract.
type Code string

// The codes; docs/problems.md says what each means.
const (
	CodeSyntax              Code = "syntax"
	CodeInvalid             Code = "invalid"
	CodeDuplicate           Code = "duplicate"
	CodeNotGranted          Code = "not-granted"
	CodeConflict            Code = "conflict"
	CodeShadowed            Code = "shadowed"
	CodeProviderLimit       Code = "provider-limit"
	CodeProviderAuth        Code = "provider-auth"
	CodeProviderUnavailable Code = "provider-unavailable"
	CodeSourceUnknown       Code = "source-unknown"
	CodeDeleteGuard         Code = "delete-guard"
	CodeNotConverging       Code = "not-converging"
	CodeApprovalSpent       Code = "approval-spent"
	CodeGitUnavailable      Code = "git-unavailable"
	CodeForgeUnavailable    Code = "forge-unavailable"
	CodeStateUnavailable    Code = "state-unavailable"
	CodeNoLeader            Code = "no-leader"
	CodeDirectPush          Code = "direct-push"
	CodeMergeConflict       Code = "merge-conflict"
	CodeUnprotected         Code = "unprotected"
	CodeDanglingTarget      Code = "dangling-target"
	CodeCNAMETarget         Code = "cname-target"
	CodeSPFDuplicate        Code = "spf-duplicate"
	CodeSPFSyntax           Code = "spf-syntax"
	CodeDMARCSyntax         Code = "dmarc-syntax"
	CodePrivateAddress      Code = "private-address"
)

// SilenceableCodes lists the warnings that a record's "silence" may name.
func SilenceableCodes() []Code {
	return []Code{CodeCNAMETarget, CodeDanglingTarget, CodeDMARCSyntax, CodePrivateAddress, CodeShadowed, CodeSPFDuplicate, CodeSPFSyntax}
}

// Position is a place in a file. Lines start at 1; 0 means the whole file.
type Position struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Problem is something wrong. Its message gives the cause and, where one is known, the likely fix.
type Problem struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	Message  string   `json:"message"`
	Team     string   `json:"team,omitempty"`
	Position
	Zone     Name   `json:"zone,omitempty"`
	Provider string `json:"provider,omitempty"`
	// Name is the DNS name concerned, if there is one.
	Name Name `json:"name,omitempty"`
	// Object is the cluster object concerned, as kind/namespace/name.
	Object string `json:"object,omitempty"`
}

// Errorf builds an error at a position.
func Errorf(code Code, at Position, format string, args ...any) Problem {
	return Problem{Severity: Error, Code: code, Position: at, Message: fmt.Sprintf(format, args...)}
}

// Warnf builds a warning at a position.
func Warnf(code Code, at Position, format string, args ...any) Problem {
	return Problem{Severity: Warning, Code: code, Position: at, Message: fmt.Sprintf(format, args...)}
}

func (p Problem) String() string {
	text := fmt.Sprintf("%s: %s [%s]", p.Severity, p.Message, p.Code)
	if p.File == "" {
		return text
	}
	return p.Position.String() + ": " + text
}

// HasErrors reports whether any of the problems is an error.
func HasErrors(problems []Problem) bool {
	return slices.ContainsFunc(problems, func(p Problem) bool { return p.Severity == Error })
}

// SortProblems returns the distinct problems, errors first and then by position.
func SortProblems(problems []Problem) []Problem {
	compare := func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Message, b.Message), cmp.Compare(a.Team, b.Team), cmp.Compare(a.Code, b.Code))
	}
	sorted := slices.Clone(problems)
	slices.SortStableFunc(sorted, compare)
	return slices.CompactFunc(sorted, func(a, b Problem) bool { return compare(a, b) == 0 })
}
