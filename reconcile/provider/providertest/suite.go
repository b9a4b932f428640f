package providertest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// Harness is a provider under test. Provider and Zone are required.
type Harness struct {
	Provider provider.Provider
	// Zone is a scratch zone. Run stops unless it is empty but for Opaque sets, and empties it after each case.
	Zone record.Name
	// PutForeign creates a set without going through Provider. If it is nil, Provider.Write is used.
	PutForeign func(set record.Set) error
	// Check, if set, runs after each pass that converged, for checks that only this provider can make.
	Check func(t *testing.T)
	// MissingZone is a zone that the provider does not have. If it is empty, that case is skipped.
	MissingZone record.Name
	// WrongCredential is the same provider, reached with WrongSecret. If it is nil, that case is skipped.
	WrongCredential provider.Provider
	WrongSecret     string
	// AliasTargets, if set, are two targets for a provider that takes ALIAS only to its own services.
	AliasTargets [2]string
	// SkipBulk skips the case with 1,001 sets, for a provider that would take too long or charge for it.
	SkipBulk bool
	// MayNotReadInPart lets ReadNames and ReadChanges give errors.ErrUnsupported, for a server that cannot always answer them.
	MayNotReadInPart bool
}

// Run tests a provider by taking team files through the real loader, planner and apply, in both
// ownership modes. A provider without TXT is tested in exclusive mode only, with addresses in place of text. The cases
// share the zone, so they run one after another. After each pass, whether it ended or was cut off, a provider.NameReader
// or provider.ChangeReader must agree with Read.
func Run(t *testing.T, h Harness) {
	t.Helper()
	initial := h.read(t)
	for _, set := range initial {
		if !set.Opaque {
			t.Fatalf("the scratch zone %s must be empty, but holds %s", h.Zone, set.Key())
		}
	}
	modes := []string{shared, exclusive}
	if limits := h.Provider.Limits(); limits.LacksMarks() {
		modes = []string{exclusive}
	}
	for _, ownership := range modes {
		for _, c := range cases {
			t.Run(ownership+"/"+c.name, func(t *testing.T) {
				t.Cleanup(func() { h.empty(t) })
				c.run(&trial{T: t, Harness: h, limits: h.Provider.Limits(), ownership: ownership, foreign: byKey(initial)})
			})
		}
	}
	t.Run("missing zone", func(t *testing.T) {
		if h.MissingZone == "" {
			t.Skip("the harness names no missing zone")
		}
		expectFailure(t, h.Provider, h.MissingZone, provider.ErrUnavailable, "")
	})
	t.Run("wrong credential", func(t *testing.T) {
		if h.WrongCredential == nil {
			t.Skip("the harness has no wrong credential")
		}
		if h.WrongSecret == "" {
			t.Fatal("the harness must give WrongSecret, to show that it does not leak")
		}
		expectFailure(t, h.WrongCredential, h.Zone, provider.ErrAuth, h.WrongSecret)
	})
	t.Run("cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		errs := partialErrors(ctx, h.Provider, h.Zone)
		_, errs["Read"] = h.Provider.Read(ctx, h.Zone)
		for call, err := range errs {
			if !errors.Is(err, provider.ErrUnavailable) {
				t.Errorf("%s gave %v, want %q", call, err, provider.ErrUnavailable)
			}
		}
	})
}

func expectFailure(t *testing.T, p provider.Provider, zone record.Name, want error, secret string) {
	t.Helper()
	sets, readErr := p.Read(t.Context(), zone)
	if len(sets) > 0 {
		t.Errorf("Read listed %d sets", len(sets))
	}
	set := record.NewSet("a."+zone, record.A, max(baseTTL, p.Limits().MinTTL), "192.0.2.1")
	writeErr := p.Write(t.Context(), zone, []provider.Edit{{After: &set}})
	errs := partialErrors(t.Context(), p, zone)
	errs["Read"], errs["Write"] = readErr, writeErr
	for call, err := range errs {
		if secret != "" && strings.Contains(fmt.Sprintf("%+v", err), secret) {
			t.Errorf("the error from %s holds the credential", call)
		} else if !errors.Is(err, want) {
			t.Errorf("%s gave %v, want %q", call, err, want)
		}
	}
}

// read lists the zone and checks the listing against the contract of Read. It also serves clean-up,
// when the test's own context has ended.
func (h *Harness) read(t *testing.T) []record.Set {
	t.Helper()
	sets, err := h.Provider.Read(context.WithoutCancel(t.Context()), h.Zone)
	if err != nil {
		t.Fatalf("Read: %v", err)
	}
	seen := map[record.Key]bool{}
	for _, set := range sets {
		if key := set.Key(); seen[key] || key.Reserved(h.Zone) {
			t.Fatalf("Read lists %s, which is reserved or already listed", key)
		}
		seen[set.Key()] = true
	}
	return sets
}

func (h *Harness) empty(t *testing.T) {
	var edits []provider.Edit
	for _, set := range h.read(t) {
		switch {
		case set.Opaque:
		case set.Type == record.DS: // it cannot outlive its delegation
			edits = append([]provider.Edit{{Before: &set}}, edits...)
		default:
			edits = append(edits, provider.Edit{Before: &set})
		}
	}
	batch := h.Provider.Limits().Batch
	for len(edits) > 0 {
		n := len(edits)
		for checkBudget(batch, edits[:n]) != nil {
			n /= 2
		}
		if err := h.Provider.Write(context.WithoutCancel(t.Context()), h.Zone, edits[:n]); err != nil {
			t.Fatalf("emptying the zone: %v", err)
		}
		edits = edits[n:]
	}
}

func byKey(sets []record.Set) map[record.Key]record.Set {
	keyed := make(map[record.Key]record.Set, len(sets))
	for _, set := range sets {
		keyed[set.Key()] = set
	}
	return keyed
}
