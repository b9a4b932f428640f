package simulation

import (
	"slices"
	"time"

	"github.com/zonegate/zonegate/zones/record"
)

// datum is the type and the one value of a set. The zero datum stands for no set, or no object.
type datum struct {
	typ   record.Type
	value string
}

var absent datum

func datumOf(set *record.Set) datum {
	if set == nil {
		return absent
	}
	return datum{typ: set.Type, value: set.Values[0]}
}

func (d datum) at(name record.Name) record.Set { return record.NewSet(name, d.typ, 300, d.value) }

func (d datum) exists() bool { return d != absent }

func (d datum) String() string {
	if d == absent {
		return "nothing"
	}
	return string(d.typ) + " " + d.value
}

// timeline is all the values that a set or a source has had, oldest first. Before the first, it was absent.
type timeline []moment

type moment struct {
	since time.Time
	datum
}

func (t *timeline) set(d datum) {
	if t.last().datum != d {
		*t = append(*t, moment{since: time.Now(), datum: d})
	}
}

func (t timeline) last() moment {
	if len(t) == 0 {
		return moment{}
	}
	return t[len(t)-1]
}

// had reports whether a value that it had at some moment from a time until now passes the test.
func (t timeline) had(from time.Time, test func(datum) bool) bool {
	for _, m := range slices.Backward(t) {
		if test(m.datum) {
			return true
		}
		if m.since.Before(from) {
			return false
		}
	}
	return test(absent)
}

// cameBack reports whether it has ever had a value again after losing one.
func (t timeline) cameBack() bool {
	gap := slices.IndexFunc(t, func(m moment) bool { return !m.exists() })
	return gap >= 0 && gap < len(t)-1
}

func is(want datum) func(datum) bool { return func(d datum) bool { return d == want } }
