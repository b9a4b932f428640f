package report

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile"
)

const (
	// maxDigests is the most changes that a comment remembers one by one.
	maxDigests = 300
	// keyDigits is the part of a change's digest that stands for the record set alone.
	keyDigits = 8
	// noPlan stands for the sum when nothing was planned against live DNS.
	noPlan = "none"
)

var digestLine = regexp.MustCompile(`(?m)^<!-- zonegate-plan:1 (none|[0-9a-f]{32})((?: [0-9a-f]{24})*) -->$`)

// digest is what a comment remembers of its plan, so that the result can be compared with no other state.
type digest struct {
	sum string
	// each has the sorted digests of the changes, unless there are too many.
	each []string
}

func hash(text string, digits int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:digits/2])
}

// digestChange covers the hold too: a deletion that was shown as held and then applied is a surprise.
func digestChange(c *reconcile.Change) string {
	key := fmt.Sprintf("%q %q %q %q", c.Zone, c.Provider, c.Name, c.Type)
	return hash(key, keyDigits) + hash(fmt.Sprint(c.Fingerprint(), c.Hold != ""), 16)
}

func digestChanges(lists ...[]reconcile.Change) digest {
	var each []string
	for _, changes := range lists {
		for i := range changes {
			each = append(each, digestChange(&changes[i]))
		}
	}
	slices.Sort(each)
	each = slices.Compact(each)
	return digest{sum: sumOf(each), each: each}
}

func sumOf(each []string) string { return hash(strings.Join(each, " "), 32) }

func digestReview(r Review) digest {
	if r.Offline || len(r.Conflicts) > 0 {
		return digest{sum: noPlan}
	}
	return digestChanges(r.Changes, r.Along)
}

func (d digest) String() string {
	fields := []string{d.sum}
	if len(d.each) <= maxDigests {
		fields = append(fields, d.each...)
	}
	return "<!-- zonegate-plan:1 " + strings.Join(fields, " ") + " -->"
}

// itemized reports whether the digest lists all its changes, and nobody has edited the list.
func (d digest) itemized() bool { return sumOf(d.each) == d.sum }

// findDigest returns a comment's digest. Its sum is noPlan if there is none.
func findDigest(comment string) digest {
	match := digestLine.FindStringSubmatch(comment)
	if match == nil {
		return digest{sum: noPlan}
	}
	return digest{sum: match[1], each: strings.Fields(match[2])}
}

// compare sorts out the changes that were planned otherwise or not at all, and counts the planned
// changes of record sets that were then left alone.
func (d digest) compare(changes []reconcile.Change) (altered, unplanned []reconcile.Change, missing int) {
	made := map[string]bool{}
	for _, planned := range d.each {
		made[planned[:keyDigits]] = false
	}
	for i := range changes {
		actual := digestChange(&changes[i])
		if _, planned := made[actual[:keyDigits]]; !planned {
			unplanned = append(unplanned, changes[i])
			continue
		}
		made[actual[:keyDigits]] = true
		if !slices.Contains(d.each, actual) {
			altered = append(altered, changes[i])
		}
	}
	for _, seen := range made {
		if !seen {
			missing++
		}
	}
	return altered, unplanned, missing
}
