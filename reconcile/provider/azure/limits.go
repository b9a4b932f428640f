package azure

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	defaultMaxValues = 20
	// maxText bounds the characters of all the values of one TXT set.
	maxText = 4096
)

// quota is what the last Read learned of a zone's limits. Azure's support can raise them for one zone.
type quota struct {
	// maxSets and maxValues are 0 if the zone does not tell.
	maxSets, maxValues int
	// unlisted counts the sets that Read leaves out.
	unlisted int
}

// knownQuotas holds the quota of each zone that has been read. It is safe for concurrent use.
type knownQuotas struct {
	mu     sync.Mutex
	byZone map[record.Name]quota
}

// snapshot returns a copy, which later reads do not change.
func (k *knownQuotas) snapshot() map[record.Name]quota {
	k.mu.Lock()
	defer k.mu.Unlock()
	return maps.Clone(k.byZone)
}

func (k *knownQuotas) set(zone record.Name, learned quota) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.byZone[zone] = learned
}

// Limits implements provider.Reader.
func (p *Provider) Limits() provider.Limits {
	quotas := p.quotas.snapshot()
	// MaxValues holds for all zones, so it is the largest of their limits, and Rule checks each zone's own.
	maxValues := defaultMaxValues
	for _, quota := range quotas {
		maxValues = max(maxValues, quota.maxValues)
	}
	return provider.Limits{
		Types:     slices.Clone(p.service.types),
		MinTTL:    1,
		MaxValues: maxValues,
		Rule: func(zone record.Name, set *record.Set) error {
			most := cmp.Or(quotas[zone].maxValues, defaultMaxValues)
			if count := len(set.ExactValues()); count > most {
				return fmt.Errorf("takes at most %d values in a set, not %d", most, count)
			}
			return checkSet(set)
		},
		KeepsBoundaries: true,
		Public:          p.service.public,
		Quota: func(zone record.Name) provider.Quota {
			return provider.Quota{Max: quotas[zone].maxSets, Unlisted: quotas[zone].unlisted, Size: func(*record.Set) int { return 1 }}
		},
	}
}

func checkSet(set *record.Set) error {
	switch {
	case strings.ContainsAny(string(set.Name), "/+"):
		return errors.New(`takes no "/" or "+" in a name`)
	case set.Type == record.NS && set.Name.IsWildcard():
		return errors.New("takes no NS at a wildcard")
	case set.Type == record.MX && slices.ContainsFunc(set.Values, func(value string) bool { return strings.HasSuffix(value, " .") }):
		return errors.New(`takes no null MX (the target ".")`)
	case set.Type == record.CAA && slices.ContainsFunc(set.Values, func(value string) bool { return !isPrintable(newCAA(value).Value) }):
		return errors.New("takes only printable ASCII in CAA")
	case set.Type == record.TXT:
		return checkText(set)
	}
	return nil
}

func checkText(set *record.Set) error {
	length := 0
	for _, value := range set.ExactValues() {
		switch {
		case value.Text == "":
			return errors.New("takes no empty TXT value")
		case !isPrintable(value.Text):
			// The API carries characters and not bytes, and does not say which bytes it serves for these.
			return errors.New("takes only printable ASCII in TXT")
		}
		length += len(value.Text)
	}
	if length > maxText {
		return fmt.Errorf("takes at most %d characters in all the values of a TXT set, not %d", maxText, length)
	}
	return nil
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}
