package page

import (
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// maxTerms bounds the work of one search.
const maxTerms = 16

// filter chooses records. Each field that is not empty must match: Query by meaning, and the others exactly.
type filter struct {
	Query, Team, Type, Zone, State string
}

func parseFilter(query url.Values) filter {
	f := filter{
		Query: strings.TrimSpace(query.Get("q")),
		Team:  query.Get("team"),
		Type:  strings.ToUpper(query.Get("type")),
		Zone:  query.Get("zone"),
		State: strings.ToLower(query.Get("state")),
	}
	if zone, err := record.ParseName(f.Zone); err == nil {
		f.Zone = string(zone)
	}
	return f
}

// IsSet reports whether the filter can leave any record out.
func (f filter) IsSet() bool { return f != filter{} }

// address is that of one page of the filter's results.
func (f filter) address(page int) string {
	query := url.Values{}
	for key, value := range map[string]string{"q": f.Query, "team": f.Team, "type": f.Type, "zone": f.Zone, "state": f.State} {
		if value != "" {
			query.Set(key, value)
		}
	}
	return "?" + strings.TrimPrefix(query.Encode()+"&page="+strconv.Itoa(page), "&") + "#records"
}

// matcher is the test that one word of a query stands for.
type matcher func(*report.Record) bool

// apply returns the records that pass, in their order.
func (f filter) apply(records []*report.Record, teams []report.Team) []*report.Record {
	isTeam := map[string]bool{}
	for _, team := range teams {
		isTeam[strings.ToLower(team.Name)] = true
	}
	words := strings.Fields(strings.ToLower(f.Query))
	var matchers []matcher
	for _, word := range words[:min(len(words), maxTerms)] {
		matchers = append(matchers, matcherOf(word, isTeam[word]))
	}
	allows := func(chosen, value string) bool { return chosen == "" || chosen == value }
	var found []*report.Record
	for _, r := range records {
		chosen := allows(f.Team, r.Team) && allows(f.Type, string(r.Type)) && allows(f.Zone, string(r.Zone)) && allows(f.State, string(stateOf(r)))
		if chosen && !slices.ContainsFunc(matchers, func(matches matcher) bool { return !matches(r) }) {
			found = append(found, r)
		}
	}
	return found
}

// stateOf is unknown for a record from a leader of an older release, which did not say.
func stateOf(r *report.Record) reconcile.SetState {
	if r.State == "" {
		return reconcile.SetUnknown
	}
	return r.State
}

// matcherOf takes a lower-case word for the first of these that it can be: an IP address, a network, a team, a type, or text.
func matcherOf(word string, isTeam bool) matcher {
	if addr, err := netip.ParseAddr(strings.Trim(word, "[]")); err == nil {
		return addressMatcher(addr.WithZone("").Unmap())
	}
	if network, isNetwork := parseNetwork(word); isNetwork {
		// A few digits may as well be part of a name, such as that of a reverse zone.
		return func(r *report.Record) bool {
			return hasAddress(r, network.Contains) || strings.Contains("."+string(r.Name)+".", "."+strings.TrimSuffix(word, ".")+".")
		}
	}
	typ := record.Type(strings.ToUpper(word))
	switch {
	case isTeam:
		return func(r *report.Record) bool {
			return strings.EqualFold(r.Team, word) || r.Type == typ || slices.Contains(strings.Split(string(r.Name), "."), word)
		}
	case typ.Known():
		return func(r *report.Record) bool { return r.Type == typ }
	}
	return textMatcher(word)
}

// addressMatcher finds the sets that have the address in a value, and its PTR.
func addressMatcher(addr netip.Addr) matcher {
	reverse, _ := dns.ReverseAddr(addr.String()) // a valid address has one
	return func(r *report.Record) bool {
		return r.Name.FQDN() == reverse || hasAddress(r, func(other netip.Addr) bool { return other == addr })
	}
}

// parseNetwork reads a prefix such as 2001:db8::/32, or the first two or three numbers of an IPv4 address.
func parseNetwork(word string) (netip.Prefix, bool) {
	switch start := strings.TrimSuffix(word, "."); strings.Count(start, ".") {
	case 1:
		word = start + ".0.0/16"
	case 2:
		word = start + ".0/24"
	}
	network, err := netip.ParsePrefix(word)
	return network, err == nil
}

// hasAddress looks at each whole IP address in a record's values, also those within an SPF policy or an HTTPS hint.
func hasAddress(r *report.Record, matches func(netip.Addr) bool) bool {
	isSeparator := func(c rune) bool { return strings.ContainsRune(` ",=;/[]`, c) }
	return hasValue(r, func(value string) bool {
		for word := range strings.FieldsFuncSeq(strings.ToLower(value), isSeparator) {
			word = strings.TrimLeft(word, "+-~?")
			word = strings.TrimPrefix(strings.TrimPrefix(word, "ip4:"), "ip6:")
			if addr, err := netip.ParseAddr(word); err == nil && matches(addr.Unmap()) {
				return true
			}
		}
		return false
	})
}

// hasValue looks at the desired values and at the live ones.
func hasValue(r *report.Record, matches func(string) bool) bool {
	return slices.ContainsFunc(r.Values, matches) || r.Live != nil && slices.ContainsFunc(r.Live.Values, matches)
}

// textMatcher finds a word within a name, a value or a source, in the word's own spelling or in punycode.
func textMatcher(word string) matcher {
	encoded := word
	if name, err := record.ParseName(word); err == nil && !strings.HasSuffix(word, ".") {
		encoded = string(name)
	} else if err == nil {
		encoded = name.FQDN()
	}
	contains := func(text string) bool {
		text = strings.ToLower(text)
		return strings.Contains(text, word) || strings.Contains(text, encoded)
	}
	return func(r *report.Record) bool {
		return contains(r.Name.FQDN()) || contains(unicodeName(r.Name)) || strings.EqualFold(r.Team, word) || strings.EqualFold(r.Provider, word) ||
			contains(r.Source) || contains(r.From) || hasValue(r, contains)
	}
}
