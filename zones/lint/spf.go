package lint

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	spfVersion    = "v=spf1"
	maxSPFLookups = 10
)

// The grammar of RFC 7208, section 12, in lower case.
const (
	spfMacro  = `%(\{[slodiphcrtv]\d*r?[-.+,/_=]*\}|[%_-])`
	spfDomain = `(` + spfMacro + `|[!-$&-~])*(\.([a-z0-9]*[a-z][a-z0-9]*|[a-z0-9]+-[a-z0-9-]*[a-z0-9])\.?|` + spfMacro + `)`
	spfPrefix = `(/(3[0-2]|[12]?\d))?(//(12[0-8]|1[01]\d|[1-9]?\d))?`
)

var (
	spfModifier = regexp.MustCompile(`^([a-z][a-z0-9_.-]*)=(.*)$`)
	isSPFDomain = regexp.MustCompile(`^` + spfDomain + `$`).MatchString
	isSPFHosts  = regexp.MustCompile(`^(:` + spfDomain + `)?` + spfPrefix + `$`).MatchString
)

// mechanism is one kind of SPF term. takes checks what follows its name.
type mechanism struct {
	example string
	lookups int
	takes   func(string) bool
}

var mechanisms = map[string]mechanism{
	"all":     {"-all", 0, func(rest string) bool { return rest == "" }},
	"include": {"include:example.net", 1, takesDomain},
	"exists":  {"exists:%{i}.example.net", 1, takesDomain},
	"ptr":     {"ptr:example.net", 1, func(rest string) bool { return rest == "" || takesDomain(rest) }},
	"a":       {"a:example.net", 1, isSPFHosts},
	"mx":      {"mx:example.net", 1, isSPFHosts},
	"ip4":     {"ip4:192.0.2.0/24", 0, takesNetwork(netip.Addr.Is4)},
	"ip6":     {"ip6:2001:db8::/32", 0, takesNetwork(netip.Addr.Is6)},
}

func takesDomain(rest string) bool { return strings.HasPrefix(rest, ":") && isSPFDomain(rest[1:]) }

func takesNetwork(family func(netip.Addr) bool) func(string) bool {
	return func(rest string) bool {
		text, ok := strings.CutPrefix(rest, ":")
		if !strings.Contains(text, "/") {
			text += "/0"
		}
		network, err := netip.ParsePrefix(text)
		return ok && err == nil && family(network.Addr())
	}
}

func checkSPF(zone *zones.Zone, rec *zones.Record) (problems []record.Problem) {
	policies := 0
	for _, exact := range rec.ExactValues() {
		value := exact.Text
		if !hasPrefixFold(strings.TrimLeft(value, ` "'`), spfVersion) {
			continue
		}
		fault := `does not start with "v=spf1" and a space, so receivers ignore it; remove any extra characters`
		if version, terms, _ := strings.Cut(strings.ToLower(value), " "); version == spfVersion {
			policies++
			fault = spfFault(terms)
		}
		if fault != "" && exact.Strings != "" {
			fault += " (its strings are joined with no space between them)"
		}
		if fault != "" {
			problems = append(problems, warn(zone, rec, record.CodeSPFSyntax, "the SPF policy of %s %s", rec.Name, fault))
		}
	}
	if policies > 1 {
		problems = append(problems, warn(zone, rec, record.CodeSPFDuplicate,
			"%s has %d SPF policies, so receivers use none of them; merge them into one v=spf1 value", rec.Key(), policies))
	}
	return problems
}

// spfFault returns the first thing wrong with a policy's terms, or "".
func spfFault(terms string) string {
	lookups, ended := 0, false
	var modifiers []string
	for term := range strings.SplitSeq(terms, " ") {
		if term == "" {
			continue
		}
		if match := spfModifier.FindStringSubmatch(term); match != nil {
			switch name := match[1]; {
			case term == spfVersion:
				return "has v=spf1 twice; keep the first"
			case mechanisms[name].takes != nil:
				return fmt.Sprintf("has %.80q; write it like %s", term, mechanisms[name].example)
			case name != "redirect" && name != "exp": // receivers skip other modifiers
			case slices.Contains(modifiers, name):
				return fmt.Sprintf("has %s twice; keep one", name)
			case !isSPFDomain(match[2]):
				return fmt.Sprintf("has %.80q; write it like %s=example.net", term, name)
			default:
				modifiers = append(modifiers, name)
			}
			continue
		}
		name, rest := term, ""
		if strings.ContainsRune("+-~?", rune(term[0])) {
			name = term[1:]
		}
		if i := strings.IndexAny(name, ":/"); i >= 0 {
			name, rest = name[:i], name[i:]
		}
		switch kind, known := mechanisms[name]; {
		case !known:
			return fmt.Sprintf("has the unknown term %+.80q; use all, include, a, mx, ip4, ip6 or exists, with one space between terms", term)
		case !kind.takes(rest):
			return fmt.Sprintf("has %+.80q; write it like %s", term, kind.example)
		case ended:
			return fmt.Sprintf("has %.80q after \"all\", where it is never read; put \"all\" last", term)
		default:
			lookups, ended = lookups+kind.lookups, name == "all"
		}
	}
	if !ended && slices.Contains(modifiers, "redirect") {
		lookups++
	}
	if lookups > maxSPFLookups {
		return fmt.Sprintf("needs %d DNS look-ups, and receivers give up after %d; replace some with ip4 or ip6", lookups, maxSPFLookups)
	}
	return ""
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}
