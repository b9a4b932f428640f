package azure

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/time/rate"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

// operation is a kind of request that Azure counts by itself.
type operation int

const (
	getZone operation = iota
	listSets
	getSet
	createSet
	updateSet
	deleteSet
)

// pace keeps each operation in each zone within Azure's limit for a minute. It is safe for concurrent use.
type pace struct {
	perMinute map[operation]int

	mu       sync.Mutex
	limiters map[bucket]*rate.Limiter
}

type bucket struct {
	zone      record.Name
	operation operation
}

// newPace takes a rate of requests above the default to mean that each zone's limits are raised as much.
func newPace(service *service, requestsPerMinute int) *pace {
	raised := max(float64(requestsPerMinute)/defaultRequestsPerMinute, 1)
	p := &pace{perMinute: map[operation]int{}, limiters: map[bucket]*rate.Limiter{}}
	for operation, limit := range service.perMinute {
		p.perMinute[operation] = int(float64(limit) * raised)
	}
	return p
}

// wait returns when the operation may be sent.
func (p *pace) wait(ctx context.Context, zone record.Name, operation operation) error {
	if err := p.limiter(bucket{zone: zone, operation: operation}).Wait(ctx); err != nil {
		return fmt.Errorf("%w: not sent, to stay within Azure's requests a minute for the zone: %w", provider.ErrUnavailable, err)
	}
	return nil
}

func (p *pace) limiter(b bucket) *rate.Limiter {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.limiters[b] == nil {
		p.limiters[b] = httpapi.NewLimiter(p.perMinute[b.operation])
	}
	return p.limiters[b]
}
