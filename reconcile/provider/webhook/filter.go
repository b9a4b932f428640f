package webhook

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"github.com/zonegate/zonegate/zones/record"
)

// domainFilter is the answer to GET /, which says what names the server takes. It can be empty although the server
// has a filter, so it proves only that a name is not taken.
type domainFilter struct {
	Include      []string `json:"include"`
	Exclude      []string `json:"exclude"`
	RegexInclude string   `json:"regexInclude"`
	RegexExclude string   `json:"regexExclude"`

	// The patterns are nil where their text is empty.
	includePattern, excludePattern *regexp.Regexp
}

// prepare makes a decoded filter ready for use.
func (f *domainFilter) prepare() (err error) {
	f.Include, f.Exclude = canonicalDomains(f.Include), canonicalDomains(f.Exclude)
	f.includePattern, err = compileIfGiven(f.RegexInclude)
	if err != nil {
		return err
	}
	f.excludePattern, err = compileIfGiven(f.RegexExclude)
	return err
}

func compileIfGiven(text string) (*regexp.Regexp, error) {
	if text == "" {
		return nil, nil
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("the server's domain filter has the bad pattern %.80q", text)
	}
	return pattern, nil
}

// canonicalDomains leaves out empty entries. external-dns gives international names in Unicode.
func canonicalDomains(domains []string) []string {
	var canonical []string
	for _, domain := range domains {
		domain = string(canonicalName(strings.TrimSpace(domain)))
		if ascii, err := idna.Punycode.ToASCII(domain); err == nil {
			domain = ascii
		}
		if domain != "" {
			canonical = append(canonical, domain)
		}
	}
	return canonical
}

// takes reports whether the name passes the filter. A domain that begins with a dot covers only the names below it.
func (f *domainFilter) takes(name record.Name) bool {
	covers := func(domain string) bool {
		if strings.HasPrefix(domain, ".") {
			return strings.HasSuffix(string(name), domain)
		}
		return name.Within(record.Name(domain))
	}
	switch {
	case f.excludePattern != nil && f.excludePattern.MatchString(string(name)):
		return false
	case f.includePattern != nil && !f.includePattern.MatchString(string(name)):
		return false
	case slices.ContainsFunc(f.Exclude, covers):
		return false
	}
	return len(f.Include) == 0 || slices.ContainsFunc(f.Include, covers)
}

// takesPartOf reports whether the server may have the zone: the filter passes its apex, or any name below that.
func (f *domainFilter) takesPartOf(zone record.Name) bool {
	return f.takes(zone) || f.takes("*."+zone)
}

// domains lists the included domains, each of which may be a zone.
func (f *domainFilter) domains() []record.Name {
	domains := make([]record.Name, len(f.Include))
	for i, domain := range f.Include {
		domains[i] = record.Name(strings.TrimPrefix(domain, "."))
	}
	return domains
}
