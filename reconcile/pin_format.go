package reconcile

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// A pin is a TXT set at pin-<hash>._zonegate.<zone> with the text
//
//	v=zonegate1-pin name=www.example.com until=2027-01-04T09:00:00Z reason=database+failover
//
// The hash is the first 10 bytes of SHA-256 over the name, in the encoding of marks. The reason is escaped as in a URL's
// query, so that no provider has quotes or spaces to get wrong. The text does not begin as a mark's does, so a version that
// knows no pins leaves it alone. Pins are stored in users' zones, so neither form may ever change; later versions may add fields.
const (
	pinVersion = "v=zonegate1-pin"
	pinPrefix  = "pin-"
	pinTTL     = 300
)

// Pin tells every installation to leave a name alone at one target.
type Pin struct {
	Name record.Name
	// Until is in UTC. It is zero for a pin that cannot be read, which holds until it is removed.
	Until  time.Time
	Reason string
}

// isActive reports whether the pin holds at a time.
func (p Pin) isActive(now time.Time) bool { return p.Until.IsZero() || now.Before(p.Until) }

// String gives words that follow "pinned", such as: until 2027-01-04T09:00:00Z (database failover).
func (p Pin) String() string {
	if p.Until.IsZero() {
		return "until it is unpinned, as the pin cannot be read"
	}
	return fmt.Sprintf("until %s (%s)", p.Until.Format(time.RFC3339), p.Reason)
}

// PinKey says where the pin of a name is kept.
func PinKey(zone, name record.Name) record.Key {
	sum := sha256.Sum256([]byte(name))
	return record.Key{Name: record.Name(pinPrefix+markEncoding.EncodeToString(sum[:10])+".") + markDomain(zone), Type: record.TXT}
}

func markDomain(zone record.Name) record.Name { return zones.MarkLabel + "." + zone }

func (p Pin) text() string {
	return fmt.Sprintf("%s name=%s until=%s reason=%s", pinVersion, p.Name, p.Until.UTC().Format(time.RFC3339), url.QueryEscape(p.Reason))
}

// parsePin reads one value. Whoever may write DNS can have written it, so the reason is made fit to show.
func parsePin(text string) (_ Pin, ok bool) {
	const maxReason = 200
	rest, ok := strings.CutPrefix(text, pinVersion+" ")
	fields := map[string]string{}
	for field := range strings.FieldsSeq(rest) {
		key, value, _ := strings.Cut(field, "=")
		if _, repeated := fields[key]; repeated {
			return Pin{}, false
		}
		fields[key] = value
	}
	name, nameErr := record.ParseName(fields["name"])
	until, untilErr := time.Parse(time.RFC3339, fields["until"])
	reason, err := url.QueryUnescape(fields["reason"])
	if err != nil {
		reason = fields["reason"]
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(reason, "?"), func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' })
	pin := Pin{Name: name, Until: until.UTC(), Reason: fmt.Sprintf("%.*s", maxReason, strings.Join(words, " "))}
	return pin, ok && nameErr == nil && untilErr == nil
}

// pinSets holds the sets of one listing that are where pins are kept, by their own names.
type pinSets struct {
	zone record.Name
	sets map[record.Name]*record.Set
}

func findPins(zone record.Name, live []record.Set) pinSets {
	found, domain := pinSets{zone: zone, sets: map[record.Name]*record.Set{}}, markDomain(zone)
	for i := range live {
		if set := &live[i]; set.Type == record.TXT && strings.HasPrefix(string(set.Name), pinPrefix) && set.Name.Parent() == domain {
			found.sets[set.Name] = set
		}
	}
	return found
}

// of returns the pin of a name, expired or not, and the set that holds it. The set is nil if there is none. Its place alone
// says which name it is for, so one that cannot be read still protects that name. Of several values, the longest lasting counts.
func (p pinSets) of(name record.Name) (Pin, *record.Set) {
	if len(p.sets) == 0 {
		return Pin{}, nil
	}
	set := p.sets[PinKey(p.zone, name).Name]
	if set == nil {
		return Pin{}, nil
	}
	longest := Pin{Name: name}
	for _, value := range set.Values {
		pin, ok := parsePin(value)
		if !ok || set.Opaque || pin.Name != name {
			return Pin{Name: name}, set
		}
		if pin.Until.After(longest.Until) {
			longest = pin
		}
	}
	return longest, set
}

// holds reports whether a name has a pin that has not expired.
func (p pinSets) holds(name record.Name, now time.Time) bool {
	pin, set := p.of(name)
	return set != nil && pin.isActive(now)
}

// names lists, sorted, the names that the readable values give.
func (p pinSets) names() []record.Name {
	var names []record.Name
	for _, set := range p.sets {
		for _, value := range set.Values {
			if pin, ok := parsePin(value); ok {
				names = append(names, pin.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
