package route53

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/awsalias"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	maxValues          = 400
	maxValueLength     = 4000
	maxServicePriority = 32767
	// A batch contains 32,000 characters and 1,000 values. Charging each value at least 32 keeps to both.
	batchBudget  = 32000
	minValueCost = batchBudget / 1000
)

var recordTypes = []record.Type{
	record.A, record.AAAA, record.ALIAS, record.CAA, record.CNAME, record.DS, record.HTTPS, record.MX, record.NAPTR,
	record.NS, record.PTR, record.SPF, record.SRV, record.SSHFP, record.SVCB, record.TLSA, record.TXT,
}

var (
	quotedPattern      = regexp.MustCompile(`"(\\.|[^"\\])*"`)
	numberedKeyPattern = regexp.MustCompile(` (key\d+)\b(?:[= ]|$)`)
)

// Limits implements provider.Reader.
func (p *Provider) Limits() provider.Limits {
	known := p.known.snapshot()
	return provider.Limits{
		Types:           slices.Clone(recordTypes),
		MaxValues:       maxValues,
		Rule:            p.checkSet,
		Store:           func(want record.Set, _ []*record.Set) record.Set { return *asStored(&want) },
		Batch:           provider.Batch{Budget: batchBudget, Cost: func(edit provider.Edit) int { return cost(edit.Before) + cost(edit.After) }},
		Public:          !p.private,
		Quota:           func(zone record.Name) provider.Quota { return known[zone].quota(zone) },
		NeedsMark:       needsMark,
		AliasedName:     aliasedName,
		KeepsBoundaries: true,
		MissesNewMarks:  true, // pages are read once, in the order of their names
	}
}

func (p *Provider) checkSet(zone record.Name, set *record.Set) error {
	if set.Type == record.NS && set.Name.IsWildcard() {
		return errors.New("takes no NS at a wildcard")
	}
	if target, _ := targetOf(zone, set); p.private && target.Kind == awsalias.CloudFront {
		return errors.New("takes no ALIAS to CloudFront in a private zone; use a CNAME")
	}
	for _, value := range set.Values {
		if err := checkValue(zone, set.Key(), value); err != nil {
			return err
		}
	}
	for _, value := range spellValues(set) {
		if len(value) > maxValueLength {
			return fmt.Errorf("takes a value of at most %d characters, quotes and escapes included, not %d", maxValueLength, len(value))
		}
	}
	// An update sends the old set and the new one in one batch.
	if size := cost(set); size > batchBudget/2 {
		return fmt.Errorf("takes a set of at most %d characters, counting at least %d a value, not %d", batchBudget/2, minValueCost, size)
	}
	return nil
}

func checkValue(zone record.Name, key record.Key, value string) error {
	switch key.Type {
	case record.ALIAS:
		return awsalias.Check(zone, key.Name, value)
	case record.HTTPS, record.SVCB:
		return checkServiceBinding(value)
	default:
		return nil
	}
}

func checkServiceBinding(value string) error {
	first, _, _ := strings.Cut(value, " ")
	priority, _ := strconv.Atoi(first) // canonical, so a number
	if priority > maxServicePriority {
		return fmt.Errorf("takes a priority of at most %d, not %d", maxServicePriority, priority)
	}
	if match := numberedKeyPattern.FindStringSubmatch(quotedPattern.ReplaceAllString(value, "")); match != nil {
		return fmt.Errorf("takes only parameters that have a name, not %s", match[1])
	}
	return nil
}

// cost is a set's share of a batch.
func cost(set *record.Set) int {
	if set == nil {
		return 0
	}
	var values []string
	if set.Stored != nil {
		values = set.Stored.Values
	} else {
		values = spellValues(set)
	}
	total := 0
	for _, value := range values {
		if set.Type == record.ALIAS {
			total += 2 * max(len(awsalias.DualStack)+len(value), minValueCost) // an A and an AAAA
		} else {
			total += max(len(value), minValueCost)
		}
	}
	return total
}
