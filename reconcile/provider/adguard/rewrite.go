package adguard

import (
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider/internal/overlay"
	"github.com/zonegate/zonegate/zones/record"
)

// rewrite is one entry of AdGuard Home's list.
type rewrite struct {
	Domain string `json:"domain"`
	Answer string `json:"answer"`
	// Enabled is nil before version 0.107.68, where every rewrite is enabled.
	Enabled *bool `json:"enabled,omitempty"`
}

func (r rewrite) disabled() bool { return r.Enabled != nil && !*r.Enabled }

// live reports whether the rewrite can answer a query. A domain with a last dot matches none.
func (r rewrite) live() bool { return !r.disabled() && !strings.HasSuffix(r.Domain, ".") }

// equals is AdGuard Home's own comparison, by which a deletion takes all equal rewrites, disabled ones too.
func (r rewrite) equals(other rewrite) bool {
	return r.Domain == other.Domain && r.Answer == other.Answer
}

// entry makes a pass-through Opaque. That is a rewrite whose answer is "A", "AAAA" or its own domain. It sends
// queries upstream whatever other rewrites say, so a record in its place must be a conflict.
func (r rewrite) entry() overlay.Entry {
	entry := overlay.NewEntry(r.Domain, r.Answer)
	switch r.Answer {
	case string(record.A), string(record.AAAA):
		entry.Type, entry.Value, entry.Opaque = record.Type(r.Answer), r.Answer, true
	case r.Domain:
		entry.Opaque = true
	}
	return entry
}

func setsOf(zone record.Name, rewrites []rewrite) map[record.Key]record.Set {
	var entries []overlay.Entry
	for _, r := range rewrites {
		if r.live() {
			entries = append(entries, r.entry())
		}
	}
	return overlay.Sets(zone, entries)
}
