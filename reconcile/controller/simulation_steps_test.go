package controller_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/internal/partialtest"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func pick[T any](r *rand.Rand, items ...T) T { return items[r.IntN(len(items))] }

func (s *simulation) oneIn(n int) bool { return s.random.IntN(n) == 0 }

// numbered returns a value that no other writer or moment has, so that a live one shows where it came from.
func numbered(typ record.Type, writer, n int) datum {
	if typ == record.A {
		return datum{typ, fmt.Sprintf("10.%d.%d.%d", writer, n/256%256, n%256)}
	}
	return datum{typ, fmt.Sprintf("w%d-%d.example.net", writer, n)}
}

func (s *simulation) fresh(types ...record.Type) datum {
	s.serial++
	return numbered(pick(s.random, types...), 0, s.serial)
}

func (s *simulation) anyDatum() datum { return s.fresh(record.A, record.A, record.CNAME, record.TXT) }

// step does one thing to the world. The caller holds the lock.
func (s *simulation) step() {
	p := pick(s.random, s.providers...)
	switch n := s.random.IntN(100); {
	case n < 30:
		s.merge(s.edited())
	case n < 34:
		s.approve()
	case n < 38:
		s.tip = s.edited()
		s.record("direct push", s.tip)
		s.repo.push(s.tip.files())
	case n < 40:
		open := s.edited()
		s.record("open pull request", open)
		s.proposed = true
		s.repo.propose(open.files(), false)
	case n < 52:
		s.changeCluster()
	case n < 56:
		s.wan = s.fresh(record.A).value
		s.record("WAN change", s.wan)
	case n < 68:
		s.meddle(p)
	case n < 80:
		p.mishaps = make([]mishap, 1+s.random.IntN(5))
		for i := range p.mishaps {
			p.mishaps[i] = pick(s.random, unharmed, unharmed, unharmed, failed, refused, stalled, replyLost, timedOut, interrupted)
		}
		s.note("%s's next writes: %q", p.name, p.mishaps)
	case n < 92:
		s.toggle(pick(s.random, "Git", "forge", "store", "WAN", "p", "q"))
	default:
		s.restart(s.oneIn(2), s.oneIn(3))
	}
}

func (s *simulation) edited() *revision {
	r := s.tip.clone()
	r.brokenPolicy = s.oneIn(25)
	for _, team := range simTeams {
		r.teams[team].broken = r.teams[team].broken && s.oneIn(2)
	}
	for range 1 + s.random.IntN(3) {
		file, label := r.teams[pick(s.random, simTeams...)], pick(s.random, simLabels...)
		switch n := s.random.IntN(20); {
		case n < 9:
			s.declare(r, label)
		case n < 12:
			maps.DeleteFunc(r.teams[s.author(r, label)].entries, func(at slot, _ entry) bool { return at.label == label })
		case n < 13:
			clear(file.entries)
		case n < 15:
			r.grants[pick(s.random, simGrants...)] = pick(s.random, "a", "b", "a", "b", "")
		case n < 17:
			file.strategy = pick(s.random, "FullSync", "FullSync", "DryRun", "Disabled")
		case n < 18:
			file.broken = true
		case n < 19:
			file.discovers = !file.discovers
		default:
			r.approve, r.approved = nil, nil
		}
	}
	return r
}

// author is mostly the label's holder, and sometimes a team that may have no right to it.
func (s *simulation) author(r *revision, label string) string {
	if team := r.holder(label); team != "" && !s.oneIn(5) {
		return team
	}
	return pick(s.random, simTeams...)
}

func (s *simulation) declare(r *revision, label string) {
	team := s.author(r, label)
	e, providers := entry{adopt: s.oneIn(6)}, pick(s.random, simProviders, simProviders, simProviders, simProviders[:1], simProviders[1:])
	switch n := s.random.IntN(20); {
	case n < 3:
		e.from = "wan"
	case n < 6:
		e.from = team
	case n < 7:
		e.from, providers = pick(s.random, simTeams...), simProviders
	case n < 8:
		e.invalid, providers = true, simProviders
	default:
		e.datum = s.anyDatum()
	}
	entries := r.teams[team].entries
	// A refused record keeps its name as it is at every provider, so it is replaced at all of them.
	if old := entries[slot{label, "p"}]; old.invalid || old.from != "" && old.from != "wan" && old.from != team {
		providers = simProviders
	}
	for _, name := range providers {
		entries[slot{label, name}] = e
	}
}

func (s *simulation) merge(r *revision) {
	s.record("merge", r)
	s.tip, s.merged = r, append(s.merged, r)
	s.repo.accept(s.repo.propose(r.files(), false))
	s.repo.locked(func() { s.commits[s.repo.tip] = len(s.merged) - 1 })
}

// approve pastes the ids that the status shows, as a reviewer would. It reports whether there were any.
func (s *simulation) approve() bool {
	changes := s.controller.Status().Changes
	ids := reconcile.PlanIDs(changes)
	if len(ids) == 0 {
		return false
	}
	r := s.tip.clone()
	r.approve, r.approved = nil, map[slot]bool{}
	for _, id := range slices.Sorted(maps.Values(ids)) {
		r.approve = append(r.approve, `"`+id+`"`)
	}
	for _, change := range changes {
		if change.Hold != "" {
			r.approved[slot{labelOf(change.Key), change.Provider}] = true
			s.count("approved hold: " + string(change.Hold))
		}
	}
	s.merge(r)
	return true
}

func (s *simulation) changeCluster() {
	next := clusterState{s.oneIn(4), maps.Clone(last(s.clusters).addresses)}
	for range 3 {
		label := pick(s.random, simLabels...)
		switch object := (ingress{s.author(s.tip, label), label}); s.random.IntN(6) {
		case 0, 1:
			delete(next.addresses, object)
		case 2:
			next.addresses[object] = datum{}
		default:
			next.addresses[object] = s.fresh(record.A, record.A, record.CNAME)
		}
	}
	s.publish(next)
}

func (s *simulation) publish(state clusterState) {
	s.record("cluster change", state)
	s.clusters = append(s.clusters, state)
	listing := render.Listing{Namespaces: map[string][]*render.Object{}}
	for _, label := range slices.Sorted(slices.Values(simLabels)) {
		for _, namespace := range simTeams {
			address, exists := state.addresses[ingress{namespace, label}]
			if !exists {
				continue
			}
			object := &render.Object{
				Ref: zones.ObjectRef{Kind: zones.Ingress, Namespace: namespace, Name: objectOf(label)}, Hosts: []string{label + "." + simZone},
			}
			switch address.typ {
			case record.A:
				object.IPs = []netip.Addr{netip.MustParseAddr(address.value)}
			case record.CNAME:
				object.Hostnames = []string{address.value}
			default: // no address yet
			}
			listing.Namespaces[namespace] = append(listing.Namespaces[namespace], object)
		}
	}
	s.sources.mu.Lock()
	listing = partialtest.ListAfter(s.sources.listing, listing.Namespaces)
	if state.unknown {
		s.count("outage: cluster")
		listing = render.Listing{Err: errors.New("forbidden")}
	}
	s.sources.listing = listing
	s.sources.mu.Unlock()
	select {
	case s.sources.changed <- struct{}{}:
	default:
	}
}

// meddle is another writer at the provider.
func (s *simulation) meddle(p *simProvider) {
	label, d := pick(s.random, simLabels...), s.anyDatum()
	switch s.random.IntN(6) {
	case 0:
		p.deleteForeign(keyOf(label, d.typ))
	case 1, 2:
		p.putForeign(label, d, rival)
	case 3: // the very set that a file asks for
		if e := s.tip.teams[s.author(s.tip, label)].entries[slot{label, p.name}]; e.typ != "" {
			d = e.datum
		}
		fallthrough
	default:
		p.putForeign(label, d, "")
	}
}

// toggle begins or ends an outage.
func (s *simulation) toggle(service string) {
	next := up
	if !s.oneIn(4) && len(s.outages) > 0 {
		service = pick(s.random, slices.Sorted(maps.Keys(s.outages))...)
	} else if s.outages[service] == up {
		next = pick(s.random, down, down, hung)
		s.count("outage: " + service)
	}
	s.setCondition(service, next)
}

func (s *simulation) setCondition(service string, c condition) {
	s.note("%s is %s", service, map[condition]string{up: "up", down: "down", hung: "hung"}[c])
	if s.outages[service] == hung && service != "p" && service != "q" {
		s.calmAt = time.Now().Add(3 * time.Minute) // by when a call that hangs has timed out
	}
	if s.outages[service] = c; c == up {
		delete(s.outages, service)
	}
	map[string]*link{
		"Git": &s.repo.git, "forge": &s.repo.forge, "store": &s.store.link, "WAN": &s.sources.wan,
		"p": &s.providers[0].reads, "q": &s.providers[1].reads,
	}[service].set(c)
}
