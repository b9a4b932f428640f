// Package externaldns reads external-dns's TXT registry: the markers by which it claims records.
//
// For the A record www.example.com, with no prefix or suffix, the typed marker is a TXT at
// a-www.example.com. Before v0.12 it was an untyped one at www.example.com, and some versions write both.
package externaldns

import (
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// ownerPrefix starts the id under which Zonegate knows an external-dns owner.
const ownerPrefix = "external-dns:"

const typeTemplate = "%{record_type}"

// Naming is how an installation names its markers: its --txt-prefix, --txt-suffix and
// --txt-wildcard-replacement, in lower case. The zero Naming is external-dns's default.
type Naming struct {
	Prefix, Suffix, Wildcard string
}

// MarkerNames returns the names at which a marker would claim the set, in order of precedence.
func (n Naming) MarkerNames(key record.Key) []record.Name {
	label, rest, _ := strings.Cut(string(key.Name), ".")
	if label == "*" && n.Wildcard != "" {
		label = n.Wildcard
	}
	name := func(token, separator string) record.Name {
		if strings.Contains(n.Prefix+n.Suffix, typeTemplate) {
			return record.Name(strings.ReplaceAll(n.Prefix+label+n.Suffix, typeTemplate, token) + "." + rest)
		}
		return record.Name(n.Prefix + token + separator + label + n.Suffix + "." + rest)
	}
	var names []record.Name
	if key.Type == record.ALIAS { // external-dns takes an alias for an A or a CNAME, and marks its AAAA twin apart
		names = append(names, name("a", "-"), name("cname", "-"), name("aaaa", "-"))
	} else {
		names = append(names, name(strings.ToLower(string(key.Type)), "-"))
	}
	if key.Type != record.AAAA {
		names = append(names, name("", ""))
	}
	return names
}

// Owner returns the owner that a set names if it is a marker, as an id such as external-dns:default.
func Owner(set *record.Set) (string, bool) {
	if set.Type != record.TXT {
		return "", false
	}
	for _, value := range set.Values {
		if owner, ok := ownerOf(value); ok {
			return owner, true
		}
	}
	return "", false
}

// Without returns a marker's set less the owner's values, or nil if nothing else is in it.
func Without(set *record.Set, owner string) *record.Set {
	rest := slices.DeleteFunc(set.ExactValues(), func(value record.Value) bool {
		named, ok := ownerOf(value.Text)
		return ok && named == owner
	})
	if len(rest) == 0 {
		return nil
	}
	without := record.NewExactSet(set.Name, set.Type, set.TTL, rest...)
	without.Options = set.Options
	return &without
}

func ownerOf(value string) (string, bool) {
	if !strings.Contains(value, "heritage=") {
		return "", false
	}
	var owner string
	marker := false
	// Some providers store the quotes that external-dns sends.
	for pair := range strings.SplitSeq(strings.Trim(value, `"`), ",") {
		switch key, text, _ := strings.Cut(pair, "="); key {
		case "heritage":
			marker = text == "external-dns" || text == "dns-sync"
		case "external-dns/owner", "dns-sync/owner":
			owner = text
		}
	}
	return ownerPrefix + owner, marker
}

// Guess returns every name and type that a marker may have been made for under a Naming that is not
// known. The names are the parts of its labels, and the wildcards beside them, whose replacement word
// could be anything. The types are the addresses, and any that a word of it names.
// external-dns writes none of the types that were added later, so a word such as "rp" or "uri" is part of a name.
func Guess(marker record.Name) (names []record.Name, types []record.Type) {
	words := strings.FieldsFunc(strings.ToUpper(string(marker)), func(r rune) bool { return r == '-' || r == '_' || r == '.' })
	types = slices.DeleteFunc(record.Types(), func(typ record.Type) bool {
		// A prefix need not end in a separator.
		return typ.AddedLater() || !typ.IsAddress() && !slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, string(typ)) })
	})
	for name := marker; name.Parent() != ""; name = name.Parent() {
		label, rest, _ := strings.Cut(string(name), ".")
		for _, host := range append(hostsIn(label), "*") {
			if candidate := record.Name(host + "." + rest); candidate != marker {
				names = append(names, candidate)
			}
		}
	}
	return names, types
}

// hostsIn returns the parts of a marker's label that may be its host's label.
func hostsIn(label string) (hosts []string) {
	isSeparator := func(i int) bool { return label[i] == '-' || label[i] == '_' }
	typed := false // whether the type token has been passed
	for start := range len(label) {
		if start > 0 && !isSeparator(start-1) && !isSeparator(start) {
			if !typed { // a prefix need not end in a separator
				hosts = append(hosts, label[start:])
			}
			continue
		}
		for end := start + 1; end <= len(label); end++ {
			if end < len(label) && !isSeparator(end) && !isSeparator(end-1) {
				continue
			}
			if typ := record.Type(strings.ToUpper(label[start:end])); !typed && typ.Known() && !typ.AddedLater() && strings.HasPrefix(label[end:], "-") {
				typed = typ != record.TXT // which is more often a prefix
			} else {
				hosts = append(hosts, label[start:end])
			}
		}
	}
	return hosts
}
