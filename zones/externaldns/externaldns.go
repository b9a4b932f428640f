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

// OwnerPrefix starts the id under which Zonegate knows an external-dns owner.
const OwnerPrefix = "external-dns:"

const typeTemplate = "%{record_type}"

// Naming is how an installation names its markers: its --txt-prefix, --txt-suffix and
// --txt-wildcard-replacement, in lower case. The zero Naming is external-dns's default.
type Naming struct {
	Prefix, Suffix, Wildcard string
}

// MarkerNames returns the names at which a marker would claim the set, the one that counts first.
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
	if key.Type == record.ALIAS { // external-dns takes an alias for an A or a CNAME
		names = append(names, name("a", "-"), name("cname", "-"))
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
	rest := slices.DeleteFunc(slices.Clone(set.Values), func(value string) bool {
		marked, ok := ownerOf(value)
		return ok && marked == owner
	})
	if len(rest) == 0 {
		return nil
	}
	without := record.NewSet(set.Name, set.Type, set.TTL, rest...)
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
	return OwnerPrefix + owner, marker
}

// Guess returns the name that a marker was most likely made for under a Naming that is not known:
// the longest first label, among the names that exist, that it holds between separators. Failing
// that it is a wildcard, whose replacement word could be anything.
func Guess(marker record.Name, exists func(record.Name) bool) (record.Name, bool) {
	var best, wildcard record.Name
	for name := marker; name.Parent() != ""; name = name.Parent() {
		label, rest, _ := strings.Cut(string(name), ".")
		cuts := []int{0}
		for i := range len(label) {
			if label[i] == '-' || label[i] == '_' {
				cuts = append(cuts, i, i+1)
			}
		}
		for _, end := range append(cuts, len(label)) {
			// A prefix need not end in a separator, so at the label's end any start will do.
			for start := range end {
				candidate := record.Name(label[start:end] + "." + rest)
				if len(candidate) > len(best) && (end == len(label) || slices.Contains(cuts, start)) && candidate != marker && exists(candidate) {
					best = candidate
				}
			}
		}
		if star := record.Name("*." + rest); wildcard == "" && exists(star) {
			wildcard = star
		}
		if wildcard != "" || best != "" {
			break
		}
	}
	if best == "" {
		best = wildcard
	}
	return best, best != ""
}
