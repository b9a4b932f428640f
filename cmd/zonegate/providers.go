package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// closeTimeout keeps the end of the program well within a pod's grace period.
const closeTimeout = 5 * time.Second

// closeProviders ends the providers' sessions, also after an interrupt. A failure is only a warning, as they expire.
func (a *app) closeProviders(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	var closing sync.WaitGroup
	failures := make(chan error, len(a.config.Providers))
	for name, p := range a.config.Providers {
		if closer, ok := p.(provider.Closer); ok {
			closing.Go(func() {
				if err := closer.Close(ctx); err != nil {
					failures <- fmt.Errorf("%s: %w", name, err)
				}
			})
		}
	}
	closing.Wait()
	close(failures)
	for err := range failures {
		a.warnf("%v", err)
	}
}

// isOverlay is like isPublic, for whether a provider is a LAN resolver.
func (a *app) isOverlay(name string) bool {
	if configured := a.config.Providers[name]; configured != nil {
		return configured.Limits().Overlay
	}
	return config.IsOverlayType(name)
}

// checkOwnership reports the zones that are shared at a configured provider which can hold no marks.
func (a *app) checkOwnership(estate *zones.Estate) []record.Problem {
	var problems []record.Problem
	for _, zone := range estate.Zones {
		for _, name := range zone.Providers {
			configured := a.config.Providers[name]
			if configured == nil {
				continue
			}
			if problem := reconcile.CheckOwnership(zone.Setting, name, new(configured.Limits())); problem != nil {
				problem.Position = estate.Policy.ZoneAt(zone.Name)
				problems = append(problems, *problem)
			}
		}
	}
	return problems
}
