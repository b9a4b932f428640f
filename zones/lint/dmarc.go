package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// dmarcTag is the form of a tag's value, and how to say so.
type dmarcTag struct {
	form *regexp.Regexp
	hint string
}

func newTag(form, hint string) dmarcTag {
	return dmarcTag{regexp.MustCompile(`(?i)^(` + form + `)$`), hint}
}

const dmarcURI = `(mailto:[^\s,@:]+@[^\s,@]+|https?://[^\s,]+)`

var (
	meantAsDMARC = regexp.MustCompile(`(?i)v\s*=\s*dmarc|^\s*p\s*=`)
	dmarcVersion = regexp.MustCompile(`^[vV][ \t]*=[ \t]*DMARC1[ \t]*(;|$)`)
	dmarcPair    = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9_]*)[ \t]*=[ \t]*(.*)$`)

	dispositionTag = newTag(`none|quarantine|reject`, "none, quarantine or reject")
	alignmentTag   = newTag(`r|s`, "r or s")
	reportsTag     = newTag(dmarcURI+`(\s*,\s*`+dmarcURI+`)*`, "addresses like mailto:dmarc@example.com, with commas between them")
	// dmarcTags lists the tags whose values are checked. Receivers may skip the others.
	dmarcTags = map[string]dmarcTag{
		"p": dispositionTag, "sp": dispositionTag, "np": dispositionTag,
		"adkim": alignmentTag, "aspf": alignmentTag, "rua": reportsTag, "ruf": reportsTag,
		"pct": newTag(`100|0?\d?\d`, "a number from 0 to 100"),
		"ri":  newTag(`\d+`, "a number of seconds"),
		"fo":  newTag(`[01ds](\s*:\s*[01ds])*`, "0, 1, d or s, with colons between them"),
	}
)

func checkDMARC(zone *zones.Zone, rec *zones.Record) (problems []record.Problem) {
	if rec.Type != record.TXT || !strings.HasPrefix(string(rec.Name), "_dmarc.") {
		return nil
	}
	policies := 0
	for _, exact := range rec.ExactValues() {
		value := exact.Text
		if !meantAsDMARC.MatchString(value) {
			continue
		}
		if dmarcVersion.MatchString(value) {
			policies++
		}
		if fault := dmarcFault(value); fault != "" {
			problems = append(problems, warn(zone, rec, record.CodeDMARCSyntax, "the DMARC policy at %s %s", rec.Name, fault))
		}
	}
	if policies > 1 {
		problems = append(problems, warn(zone, rec, record.CodeDMARCSyntax, "%s has %d DMARC policies, so receivers use none of them; keep one", rec.Name, policies))
	}
	return problems
}

// dmarcFault returns the first thing wrong with a policy (RFC 7489, section 6.4), or "".
func dmarcFault(policy string) string {
	switch {
	case strings.Contains(policy, `\;`):
		return escapedSemicolon
	case !dmarcVersion.MatchString(policy):
		return `does not start with "v=DMARC1;", so receivers ignore it; start it with exactly that`
	}
	seen := map[string]bool{}
	for part := range strings.SplitSeq(policy, ";") {
		part = strings.Trim(part, " \t")
		if part == "" {
			continue
		}
		pair := dmarcPair.FindStringSubmatch(part)
		if pair == nil {
			return fmt.Sprintf("has %+.80q; write each part as tag=value, with \";\" between them", part)
		}
		name := strings.ToLower(pair[1])
		if seen[name] {
			return fmt.Sprintf("has the tag %.80s twice; keep one", name)
		}
		seen[name] = true
		if tag, known := dmarcTags[name]; known && !tag.form.MatchString(pair[2]) {
			return fmt.Sprintf("has %+.80q; %s takes %s, and \";\" ends it", part, name, tag.hint)
		}
	}
	if !seen["p"] && !seen["rua"] { // with rua alone, it is read as p=none
		return "has no p tag; add p=none, p=quarantine or p=reject"
	}
	return ""
}

// isDMARCName reports whether receivers look for a DMARC record at the name: for a policy, or for leave to send
// reports to another domain (RFC 7489, section 7.1).
func isDMARCName(name record.Name) bool {
	return strings.HasPrefix(string(name), "_dmarc.") || strings.Contains(string(name), "._report._dmarc.")
}

// hasStrayDMARC reports whether the record holds a policy that receivers find only if a CNAME leads to it.
// A wildcard answers for _dmarc too, and a name such as _dmarc_parked is made for other domains' CNAMEs.
func hasStrayDMARC(rec *zones.Record) bool {
	isPolicy := func(value string) bool { return hasPrefixFold(value, "v=DMARC1") }
	if rec.Type != record.TXT || !slices.ContainsFunc(rec.Values, isPolicy) {
		return false
	}
	shared := strings.HasPrefix(string(rec.Name), "_dmarc_") || strings.HasPrefix(string(rec.Name), "_dmarc-")
	return !isDMARCName(rec.Name) && !rec.Name.IsWildcard() && !shared
}

func strayDMARCWarning(zone *zones.Zone, rec *zones.Record) record.Problem {
	return warn(zone, rec, record.CodeDMARCName,
		"%s holds a DMARC policy, which receivers read only at a name that starts with _dmarc; move it to _dmarc.%s", rec.Key(), dmarcDomain(rec.Name, zone.Name))
}

// dmarcDomain returns the domain that a policy at the name was meant for. A first label such as "dmarc" is a slip.
func dmarcDomain(name, zone record.Name) record.Name {
	if label, _, _ := strings.Cut(string(name), "."); name != zone && strings.Contains(label, "dmarc") {
		name = name.Parent()
	}
	if host := hostOf(name); host.Within(zone) {
		return host
	}
	return zone
}

// checkStrayDMARC warns of a stray policy unless a CNAME in some zone leads to it.
func (f *Findings) checkStrayDMARC(zone *zones.Zone, rec *zones.Record) {
	for _, other := range f.estate.Zones {
		if indexOf(other).dmarcTargets[rec.Name] {
			return
		}
	}
	f.certain = append(f.certain, strayDMARCWarning(zone, rec))
}
