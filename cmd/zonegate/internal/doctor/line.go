package doctor

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/zones/record"
)

// Status is the result of a check.
type Status string

// The statuses. Only Failed fails the run.
const (
	OK     Status = "ok"
	Failed Status = "failed"
	// Warning means that Zonegate can do its work, but a part of it will be missing, or is close to failing.
	Warning Status = "warning"
	// Unknown means that only a write would tell.
	Unknown Status = "unknown"
	// Skipped means that the check does not apply, or needs one that failed.
	Skipped Status = "skipped"
)

// Check names a kind of check. The names are a public contract; docs/doctor.md describes each.
type Check string

// The checks.
const (
	Configuration  Check = "configuration"
	Credentials    Check = "credentials"
	Git            Check = "git"
	Policy         Check = "policy"
	Files          Check = "files"
	Forge          Check = "forge"
	ForgeWrites    Check = "forge-writes"
	ForgeTeams     Check = "forge-teams"
	Provider       Check = "provider"
	ProviderWrites Check = "provider-writes"
	WAN            Check = "wan"
	Cluster        Check = "cluster"
	Rights         Check = "rights"
)

// Topic says what a line is about.
type Topic struct {
	Check Check `json:"check"`
	// Subject tells apart the checks of one kind. It is a provider's name, for example.
	Subject string `json:"subject,omitempty"`
}

func (t Topic) String() string { return strings.TrimSpace(string(t.Check) + " " + t.Subject) }

// Line is one result.
type Line struct {
	Topic
	Status Status `json:"status"`
	Detail string `json:"detail"`
	// Fix says what to do. Every line that is neither OK nor Skipped has one.
	Fix string `json:"fix,omitempty"`
	// Zones lists all the zones that a provider's line is about. Detail names only a few.
	Zones []record.Name `json:"zones,omitempty"`
}

func (t Topic) line(status Status, format string, args ...any) Line {
	return Line{Topic: t, Status: status, Detail: fmt.Sprintf(format, args...)}
}

func (t Topic) ok(format string, args ...any) Line      { return t.line(OK, format, args...) }
func (t Topic) failed(format string, args ...any) Line  { return t.line(Failed, format, args...) }
func (t Topic) warning(format string, args ...any) Line { return t.line(Warning, format, args...) }
func (t Topic) unknown(format string, args ...any) Line { return t.line(Unknown, format, args...) }
func (t Topic) skipped(format string, args ...any) Line { return t.line(Skipped, format, args...) }

func (l Line) fix(format string, args ...any) Line {
	l.Fix = fmt.Sprintf(format, args...)
	return l
}

// maxText bounds a text in bytes, as it may quote a server.
const maxText = 1000

// cleaned makes the line safe to show. Credentials go first, since one that has been cut would not be recognised.
func (l Line) cleaned(redactor *config.Redactor) Line {
	clean := func(text string) string {
		words := strings.FieldsFunc(redactor.Redact(text), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
		text = strings.Join(words, " ")
		if len(text) > maxText {
			text = text[:maxText] + "…"
		}
		return strings.ToValidUTF8(text, "")
	}
	l.Subject, l.Detail, l.Fix = clean(l.Subject), clean(l.Detail), clean(l.Fix)
	return l
}

// maxNamed is how many things of one kind are named before the rest is only counted.
const maxNamed = 5

// some lists the first few names, as in "a, b and c", and counts the others.
func some[Name ~string](names []Name) string {
	var words []string
	for _, name := range names[:min(len(names), maxNamed)] {
		words = append(words, string(name))
	}
	if more := len(names) - maxNamed; more > 0 {
		words = append(words, fmt.Sprintf("%d more", more))
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

// count spells a count of a noun that has a regular plural.
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
