package zones

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// The policy's addTXT lets a team, a contributor, add values to the TXT set at a name that another team holds. Such a record
// is a contribution. Contributions are kept apart from Zone.Records, and their errors apart from Zone.Faulty, so that
// nothing which a contributor writes can push aside or hold back a record of the holder's.

// A contributor's share of one set is bounded, so that it cannot swell the answer that carries the holder's SPF policy.
const (
	maxContributedValues = 20
	maxContributedBytes  = 4000
)

// teamAtName is one team at one name.
type teamAtName struct {
	team string
	name record.Name
}

func (p *Policy) parseAddTXT(doc *yamlfile.Doc, node *yaml.Node, team string) (names []record.Name, warnings []record.Problem) {
	for _, item := range doc.List(node, "addTXT") {
		name, ok := yamlfile.Scalar(doc, item, "addTXT", func(text string) (record.Name, error) {
			name, err := record.ParseName(strings.TrimSpace(text))
			if err == nil && name.IsWildcard() {
				return "", fmt.Errorf("%q is a wildcard; list each name in full", name)
			}
			return name, err
		})
		if !ok {
			continue
		}
		if _, inZone := p.ZoneOf(name); !inZone {
			warnings = append(warnings, record.Warnf(record.CodeInvalid, doc.At(item),
				"%s may add TXT values at %s, which is in none of the policy's zones; write the name in full", team, name))
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names), warnings
}

// addContributor lets a team add to the TXT at a name, and reports whether that is a right which its grants do not decide.
func (s *Setting) addContributor(team string, name record.Name) bool {
	holder := s.Holder(name)
	if holder == team || holder == NoTeam || s.Denial(holder, name) != "" {
		return false
	}
	if s.contributors == nil {
		s.contributors = map[record.Name][]string{}
	}
	s.contributors[name] = append(s.contributors[name], team)
	return true
}

// Contributors lists, sorted, the teams that may add values to the holder's TXT at a name.
func (s *Setting) Contributors(name record.Name) []string { return s.contributors[name] }

// SharedNames lists, sorted, the names that have contributors.
func (s *Setting) SharedNames() []record.Name { return unionOfKeys(s.contributors, nil) }

func (s *Setting) isContribution(rec *Record) bool {
	return rec.Type == record.TXT && slices.Contains(s.contributors[rec.Name], rec.Team)
}

// ContributionsAt returns the sound records by which contributors add to the TXT at a name.
func (z *Zone) ContributionsAt(name record.Name) []*Record { return z.contributions[name] }

// FaultyContribution reports whether a contributor has a record with an error at the name. It then loses no value there.
func (z *Zone) FaultyContribution(team string, name record.Name) bool {
	return z.faultyContributions[teamAtName{team: team, name: name}]
}

// RefusesText reports whether a TXT record at the name has the value, and is not applied because it breaks the policy or
// collides with another record.
func (z *Zone) RefusesText(name record.Name, value record.Value) bool {
	isRefused := func(rec *Record) bool {
		return rec.Name == name && rec.Type == record.TXT && slices.Contains(rec.Values, value.Text) &&
			!slices.Contains(z.RecordsAt(name), rec) && !slices.Contains(z.contributions[name], rec)
	}
	return slices.ContainsFunc(z.blocks, func(b *block) bool { return slices.ContainsFunc(b.records, isRefused) })
}

// addContributions is called once the holders' records are settled.
func (z *Zone) addContributions(records []*Record) {
	for _, rec := range records {
		if code, message := z.checkContribution(rec); message != "" {
			z.reject(rec, code, message)
		} else {
			z.contributions[rec.Name] = append(z.contributions[rec.Name], rec)
		}
	}
}

func (z *Zone) checkContribution(rec *Record) (record.Code, string) {
	holder, limits := z.Holder(rec.Name), z.Members[rec.Team].Limits
	switch {
	case z.IgnoresSet(rec.Key()):
		return record.CodeNotGranted, z.IgnoreDenial(rec.Key())
	case !limits.Allows(record.TXT):
		return record.CodeNotGranted, limits.typeDenial(rec.Team, record.TXT)
	case rec.Adopt:
		return record.CodeNotGranted, fmt.Sprintf(`only %s, which holds %s, may adopt its TXT; remove "adopt"`, holder, rec.Name)
	case slices.ContainsFunc(rec.ExactValues(), IsMailPolicy):
		return record.CodeNotGranted, fmt.Sprintf("%s may not add an SPF or DMARC policy at %s, as a second one voids the first; ask %s, which holds the name",
			rec.Team, rec.Name, holder)
	case slices.ContainsFunc(rec.Values, isOwnershipClaim):
		return record.CodeNotGranted, fmt.Sprintf("%s may not add a value at %s that reads as an external-dns marker, as that would claim the records of %s",
			rec.Team, rec.Name, holder)
	case z.overShare(rec):
		return record.CodeNotGranted, fmt.Sprintf("%s may add at most %d values, of %d bytes in all, to the TXT at %s",
			rec.Team, maxContributedValues, maxContributedBytes, rec.Name)
	}
	for _, other := range z.RecordsAt(rec.Name) {
		if other.Type != "" && other.Clashes(&rec.Set) && other.Providers.overlaps(rec.Providers) {
			return record.CodeConflict, fmt.Sprintf("%s has a %s at %s (%s), and a TXT cannot stand beside that", holder, other.Type, rec.Name, other.At.File)
		}
	}
	return record.CodeInvalid, z.checkHorizon(rec.Providers)
}

// overShare reports whether a record, with its team's earlier ones at the name, is more than a contributor may add.
func (z *Zone) overShare(rec *Record) bool {
	values := rec.ExactValues()
	for _, earlier := range z.contributions[rec.Name] {
		if earlier.Team == rec.Team {
			values = append(values, earlier.ExactValues()...)
		}
	}
	size := 0
	for _, value := range values {
		size += len(value.Text) + len(value.Parts())
	}
	return len(values) > maxContributedValues || size > maxContributedBytes
}

// IsMailPolicy reports whether some receiver might take a TXT value for an SPF, Sender ID or DMARC policy. It looks past
// case, spaces and stray quotes, and at each of the value's strings as well as at the whole.
func IsMailPolicy(value record.Value) bool {
	return slices.ContainsFunc(append(value.Parts(), value.Text), func(text string) bool {
		bare := strings.Map(func(r rune) rune {
			if r == '=' || r == '.' || unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, text)
		return strings.HasPrefix(bare, "v=spf") || strings.HasPrefix(bare, "spf2.0") || strings.HasPrefix(bare, "v=dmarc")
	})
}

func isOwnershipClaim(text string) bool { return strings.Contains(strings.ToLower(text), "heritage=") }
