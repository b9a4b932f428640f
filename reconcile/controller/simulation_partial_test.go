package controller_test

import (
	"context"
	"errors"
	"hash/fnv"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile/internal/partialtest"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

// cheapestReads chooses how the providers p and q can be read. Any nine seeds in a row have every pair.
func cheapestReads(seed uint64) [2]partialtest.Request {
	return [2]partialtest.Request{partialtest.Cheapest[seed%3], partialtest.Cheapest[(seed+seed/3)%3]}
}

// isUnsupportedNow is true for a partial read at one moment in eight. It does not depend on the order of the goroutines.
func isUnsupportedNow(request partialtest.Request, seed uint64, zone record.Name) bool {
	hash := fnv.New64a()
	hash.Write([]byte(zone))
	return request.Partial() && rand.NewPCG(seed^hash.Sum64(), uint64(time.Now().UnixNano())).Uint64()%8 == 0
}

// snapshotOf asks for the version first, so that the sets are never the older of the two.
func snapshotOf(ctx context.Context, memory *providertest.Memory, zone record.Name, versioned bool) (snapshot partialtest.Snapshot, err error) {
	if versioned {
		snapshot.Version, err = memory.Version(ctx, zone)
		if err != nil {
			return snapshot, err
		}
	}
	snapshot.Sets, err = memory.Read(ctx, zone)
	return snapshot, err
}

// partialReads counts the answered requests in all the schedules of one simulation.
type partialReads struct {
	mu        sync.Mutex
	schedules int
	answered  map[partialtest.Request]int
}

// countPartialReads fails the test at its end if the schedules have hardly read in part.
func countPartialReads(t *testing.T) *partialReads {
	reads := &partialReads{answered: map[partialtest.Request]int{}}
	t.Cleanup(func() {
		t.Logf("%d schedules: %v", reads.schedules, reads.answered)
		for _, request := range []partialtest.Request{partialtest.Names, partialtest.Changes} {
			if least := reads.schedules / 3; reads.answered[request] < least && !t.Failed() {
				t.Errorf("the schedules prove too little: %q happened %d times, want at least %d", request, reads.answered[request], least)
			}
		}
	})
	return reads
}

// offer gives the world's next controller providers that can be read as the seed chooses.
func (r *partialReads) offer(w *world, seed uint64) {
	r.schedules++
	backed := func(d *dns, cheapest partialtest.Request) provider.Provider {
		return partialtest.New(partialDNS{dns: d, t: w.T, seed: seed, versioned: cheapest == partialtest.Changes, counts: r}, cheapest)
	}
	cheapest := cheapestReads(seed)
	w.fronts = map[string]provider.Provider{"p": backed(w.p, cheapest[0]), "q": backed(w.q, cheapest[1])}
}

// partialDNS is a dns as a partialtest.Backend.
type partialDNS struct {
	*dns
	t         *testing.T
	seed      uint64
	versioned bool
	counts    *partialReads
}

func (d partialDNS) Look(ctx context.Context, zone record.Name, request partialtest.Request) (partialtest.Snapshot, error) {
	if request == partialtest.Version && !d.versioned {
		return partialtest.Snapshot{}, nil
	}
	if err := d.reads.call(ctx); err != nil {
		return partialtest.Snapshot{}, err
	}
	if isUnsupportedNow(request, d.seed, zone) {
		return partialtest.Snapshot{}, errors.ErrUnsupported
	}
	d.counts.mu.Lock()
	d.counts.answered[request]++
	d.counts.mu.Unlock()
	return snapshotOf(ctx, d.memory, zone, d.versioned)
}

func (d partialDNS) Misused(err error) { d.t.Errorf("seed %d: %v", d.seed, err) }
