package cluster

import (
	"errors"
	"slices"
	"sync"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

// groupFeed is what one API group adds to a feed. Most kinds have one group, which writes straight to the feed.
// Traefik's have two, of which a cluster may have either or both.
type groupFeed struct {
	*feed
	all *groupSet

	// These are guarded by all.mu, and only used if there are several groups.
	own      index
	answered bool
	failure  error
}

type groupSet struct {
	mu     sync.Mutex
	groups []*groupFeed
}

func (f *feed) split(count int) []*groupFeed {
	all := &groupSet{}
	for range count {
		all.groups = append(all.groups, &groupFeed{feed: f, all: all})
	}
	return all.groups
}

// replace swaps in the group's whole listing.
func (g *groupFeed) replace(objects []*render.Object) {
	if len(g.all.groups) > 1 {
		g.all.mu.Lock()
		defer g.all.mu.Unlock()
		g.own.replace(objects)
		objects = g.all.objects()
	}
	g.update(func(x *index) bool { return x.replace(objects) })
}

// change puts or removes one of the group's objects, and looks at no other than its namesakes.
func (g *groupFeed) change(write func(*index, *render.Object) bool, object *render.Object) {
	if len(g.all.groups) > 1 {
		g.all.mu.Lock()
		defer g.all.mu.Unlock()
		write(&g.own, object)
		if first := g.all.firstNamesake(object); first != nil {
			write, object = (*index).put, first
		}
	}
	g.update(func(x *index) bool { return write(x, object) })
}

// firstNamesake returns the object of that name in the first group that has one, or nil.
func (s *groupSet) firstNamesake(object *render.Object) *render.Object {
	for _, g := range s.groups {
		if siblings, at, found := g.own.find(object); found {
			return siblings[at]
		}
	}
	return nil
}

// objects returns those of all groups. Of namesakes it takes the first group's, as Traefik does.
func (s *groupSet) objects() []*render.Object {
	var objects []*render.Object
	seen := map[zones.ObjectRef]bool{}
	for _, g := range s.groups {
		for _, siblings := range g.own.namespaces {
			for _, object := range siblings {
				if !seen[object.Ref] {
					seen[object.Ref] = true
					objects = append(objects, object)
				}
			}
		}
	}
	return objects
}

// setErr says why the group's objects are unknown, or that they are known. The kind is known once every group is,
// leaving out those that the cluster does not have, unless that is all of them.
func (g *groupFeed) setErr(err error) {
	g.all.mu.Lock()
	defer g.all.mu.Unlock()
	g.answered, g.failure = true, err
	groups := g.all.groups
	if slices.ContainsFunc(groups, func(g *groupFeed) bool { return !g.answered }) {
		return
	}
	present := slices.DeleteFunc(slices.Clone(groups), (*groupFeed).isAbsent)
	if len(present) == 0 {
		present = groups
	}
	for _, group := range present {
		if group.failure != nil {
			g.feed.setErr(group.failure)
			return
		}
	}
	g.feed.setErr(nil)
}

// isAbsent reports whether the cluster lacks the group's CRD. One that went with objects in it is a failure instead,
// as they must not look deleted.
func (g *groupFeed) isAbsent() bool {
	_, missing := errors.AsType[noDefinitionError](g.failure)
	return missing && len(g.own.namespaces) == 0
}
