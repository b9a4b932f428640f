package rfc2136

import (
	"fmt"
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// messageRoom is what is left of 65,535 bytes after the header, the longest zone name and the longest signature.
const messageRoom = 64800

func fitsMessage(_ record.Name, set *record.Set) error {
	if size := cost(provider.Edit{After: set}); size > messageRoom {
		return fmt.Errorf("takes a set of at most %d bytes, not %d", messageRoom, size)
	}
	return nil
}

// cost is an upper bound on the bytes that an edit adds to an update.
func cost(edit provider.Edit) int {
	if edit.Before != nil {
		if exact := exactCost(edit); exact <= messageRoom {
			return exact
		}
	}
	return 2*headerSize(edit.Key().Name) + setSize(edit.After)
}

// exactCost is the cost of replacing a set when the prerequisite lists its values.
func exactCost(edit provider.Edit) int {
	header := headerSize(edit.Before.Name)
	size := header + setSize(edit.After)
	if edit.Before.Stored == nil {
		return size + setSize(edit.Before)
	}
	for _, data := range edit.Before.Stored.Values {
		size += header + len(data)/2
	}
	return size
}

func setSize(set *record.Set) int {
	if set == nil {
		return 0
	}
	size := 0
	for _, exact := range set.ExactValues() {
		size += headerSize(set.Name)
		value := exact.Text
		switch set.Type {
		case record.A:
			size += 4
		case record.AAAA:
			size += 16
		case record.TXT, record.SPF:
			size += len(value) + stringCount(exact)
		case record.HTTPS, record.SVCB:
			// An IPv6 hint takes 16 bytes, however short its text.
			size += len(value) + 16*(strings.Count(value, ",")+2)
		default:
			size += len(value) + 2
		}
	}
	return size
}

// stringCount is len(value.Parts()). It does not cut up a short text, because an apply prices each mark three times.
func stringCount(value record.Value) int {
	const maxString = 255
	if value.Strings == "" && len(value.Text) <= maxString {
		return 1
	}
	return len(value.Parts())
}

// headerSize counts a record's name, type, class, TTL and length.
func headerSize(name record.Name) int { return len(name) + 2 + 10 }
