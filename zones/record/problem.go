package record

import (
	"cmp"
	"errors"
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
	CodeApprovalUnmatched   Code = "approval-unmatched"
	CodeSuperseded          Code = "superseded"
	CodePinned              Code = "pinned"
	CodeFrozen              Code = "frozen"
	CodeTooLarge            Code = "too-large"
	CodeGitUnavailable      Code = "git-unavailable"
	CodeForgeUnavailable    Code = "forge-unavailable"
	CodeStateUnavailable    Code = "state-unavailable"
	CodeNoLeader            Code = "no-leader"
	CodeDirectPush          Code = "direct-push"
	CodeMergeConflict       Code = "merge-conflict"
	CodeUnreviewed          Code = "unreviewed"
	CodeUnprotected         Code = "unprotected"
	CodeProxyKept           Code = "proxy-kept"
	CodeAnnotation          Code = "annotation"
	CodeZoneFilling         Code = "zone-filling"
	CodeDanglingTarget      Code = "dangling-target"
	CodeCNAMETarget         Code = "cname-target"
	CodeSPFDuplicate        Code = "spf-duplicate"
	CodeSPFSyntax           Code = "spf-syntax"
	CodeDMARCSyntax         Code = "dmarc-syntax"
	CodePrivateAddress      Code = "private-address"
	CodeUnusableAddress     Code = "unusable-address"
	CodeRelativeTarget      Code = "relative-target"
	CodeDoubledZone         Code = "doubled-zone"
	CodeCNAMELoop           Code = "cname-loop"
	CodeCAATag              Code = "caa-tag"
	CodeDKIMKey             Code = "dkim-key"
	CodeTXTEscape           Code = "txt-escape"
	CodeDMARCName           Code = "dmarc-name"
	CodePTRName             Code = "ptr-name"
	CodeUndelegatedZone     Code = "undelegated-zone"
	CodeWildcardHidden      Code = "wildcard-hidden"
)

// SilenceableCodes lists the warnings that the "silence" of a record or a block may name.
func SilenceableCodes() []Code {
	return []Code{
		CodeAnnotation, CodeCAATag, CodeCNAMELoop, CodeCNAMETarget, CodeDanglingTarget, CodeDKIMKey, CodeDMARCName, CodeDMARCSyntax, CodeDoubledZone,
		CodePrivateAddress, CodePTRName, CodeRelativeTarget, CodeShadowed, CodeSPFDuplicate, CodeSPFSyntax, CodeTXTEscape,
		CodeUndelegatedZone, CodeUnusableAddress, CodeWildcardHidden,
	}
}

// Cause tells apart the problems of one code that a caller treats differently. Most problems have none.
type Cause string

// The causes that callers ask about.
const (
	// CauseNoAddress means that a cluster object has not been given an address yet.
	CauseNoAddress Cause = "no-address"
	// CauseObjectGone means that the cluster was read, and lacks an object that a record follows.
	CauseObjectGone Cause = "object-gone"
	// CauseBadTTL means that a TTL cannot be read, or is outside the provider's range.
	CauseBadTTL Cause = "bad-ttl"
	// CauseEmptyFile means that a file holds no YAML document.
	CauseEmptyFile Cause = "empty-file"
	// CauseUnusableAddress means that a source gives an address that cannot be right at a public provider.
	CauseUnusableAddress Cause = "unusable-address"
	// CauseWithheld means that a pin keeps a name from being as it is declared.
	CauseWithheld Cause = "withheld"
	// CauseRemovedTarget means that a pull request removes a name that a record points at.
	CauseRemovedTarget Cause = "removed-target"
)

// Wrap returns an error that reads the same as err. A problem built from it by Errorf or Warnf has the cause c.
func (c Cause) Wrap(err error) error { return &causedError{error: err, cause: c} }

type causedError struct {
	error
	cause Cause
}

func (e *causedError) Unwrap() error { return e.error }

// Line is a line number that a message mentions without its file. Format it with %d.
type Line int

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
	// Cause narrows the code down, where a caller needs that. It is not stored.
	Cause Cause `json:"-"`

	// unplaced is the message without the line numbers that it mentions. It is empty if there are none.
	unplaced string
}

// Errorf builds an error at a position. Pass any place that the message mentions as a Position or a Line,
// so that Identity can leave its line number out. An argument made by Cause.Wrap sets the problem's Cause.
func Errorf(code Code, at Position, format string, args ...any) Problem {
	return newProblem(Error, code, at, format, args...)
}

// Warnf builds a warning at a position. It treats its arguments as Errorf does.
func Warnf(code Code, at Position, format string, args ...any) Problem {
	return newProblem(Warning, code, at, format, args...)
}

func newProblem(severity Severity, code Code, at Position, format string, args ...any) Problem {
	problem := Problem{Severity: severity, Code: code, Position: at, Message: fmt.Sprintf(format, args...)}
	unplaced, mentionsPlace := slices.Clone(args), false
	for i, arg := range args {
		switch arg := arg.(type) {
		case Position:
			unplaced[i], mentionsPlace = Position{File: arg.File}, true
		case Line:
			unplaced[i], mentionsPlace = Line(0), true
		case error:
			if caused, ok := errors.AsType[*causedError](arg); ok {
				problem.Cause = caused.cause
			}
		}
	}
	if mentionsPlace {
		problem.unplaced = fmt.Sprintf(format, unplaced...)
	}
	return problem
}

// Identity returns the problem without its own line and without the lines that its message mentions. Two
// problems have equal identities if they differ only in those lines, as when an edit above a faulty record
// moves it down. The result is for comparing, not for showing. JSON does not keep which lines a message
// mentions, so compare problems as they were built.
func (p Problem) Identity() Problem {
	p.Line = 0
	p.Message = cmp.Or(p.unplaced, p.Message)
	p.unplaced = ""
	return p
}

// Prefixed returns the problem with some words in front of its message.
func (p Problem) Prefixed(words string) Problem {
	p.Message = words + p.Message
	if p.unplaced != "" {
		p.unplaced = words + p.unplaced
	}
	return p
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
