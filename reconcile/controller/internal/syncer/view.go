package syncer

import (
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

// View is one target as the other parts see it.
type View struct {
	reconcile.Target
	// Zone is as the commit in force has it. It is nil if the target is not in force, and LastPass is then empty.
	Zone *zones.Zone
	LastPass
	Memory reconcile.Memory
	// Settled is true if Plan is that of the commit in force, and no pass is about to change it.
	Settled bool
}

// View returns what is known of a target.
func (s *Syncer) View(id reconcile.Target) View {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.view(id)
}

func (s *Syncer) view(id reconcile.Target) View {
	t := s.targets[id]
	if t == nil || t.zone == nil {
		return View{Target: id, Memory: s.memoryOf(id)}
	}
	return View{
		Target:   id,
		Zone:     t.zone,
		LastPass: t.last,
		Memory:   s.memoryOf(id),
		Settled:  t.last.Planned == t.zone && !t.isOwedPass() && !t.running,
	}
}

// Overview is all the targets at one moment.
type Overview struct {
	InForce *branch.Files
	Sources render.Sources
	// Views are in no order.
	Views []View
}

// Overview returns what is known of every target in force.
func (s *Syncer) Overview() Overview {
	s.mu.Lock()
	defer s.mu.Unlock()
	overview := Overview{InForce: s.revision.InForce, Sources: s.sources, Views: make([]View, 0, len(s.targets))}
	for id, t := range s.targets {
		if t.zone != nil {
			overview.Views = append(overview.Views, s.view(id))
		}
	}
	return overview
}

// Limits is all that the other parts learn of a provider.
type Limits = provider.Limits

// Limits returns a provider's limits, and whether the configuration has that provider.
func (s *Syncer) Limits(name string) (limits Limits, configured bool) {
	if c := s.clients[name]; c != nil {
		return c.Limits(), true
	}
	return limits, false
}
