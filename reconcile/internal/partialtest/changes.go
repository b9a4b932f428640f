package partialtest

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// changeHost works out changes from the versions that its requests have seen, as no caller can know of any other.
type changeHost struct {
	host

	mu sync.Mutex
	// seen holds those versions of each zone, in the order in which they were first seen.
	seen map[record.Name][]zoneVersion
}

type zoneVersion struct {
	version string
	sets    map[record.Name][]record.Set
}

func (h *changeHost) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	snapshot, err := h.lookAndKeep(ctx, zone, Listing)
	return snapshot.Sets, err
}

func (h *changeHost) Version(ctx context.Context, zone record.Name) (string, error) {
	snapshot, err := h.lookAndKeep(ctx, zone, Version)
	return snapshot.Version, err
}

// ReadChanges also checks what the caller knows, since a real provider builds its answer from that.
func (h *changeHost) ReadChanges(
	ctx context.Context, zone record.Name, since string, known func(record.Name) []record.Set,
) (provider.Changes, error) {
	snapshot, err := h.lookAndKeep(ctx, zone, Changes)
	if err != nil {
		return provider.Changes{}, err
	}
	versions := h.versionsSince(zone, since)
	if len(versions) == 0 {
		return provider.Changes{}, h.refuse("%s never had the version %q", zone, since)
	}
	names := map[record.Name]bool{}
	for _, v := range versions {
		for name := range v.sets {
			names[name] = true
		}
	}
	changes, now := provider.Changes{Version: snapshot.Version}, byName(snapshot.Sets)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(names))) {
		listed := known(name)
		if !slices.ContainsFunc(versions, func(v zoneVersion) bool { return sameSets(v.sets[name], listed) }) {
			return provider.Changes{}, h.refuse("%s is known as %v, which it has not been since the version %s", name, listed, since)
		}
		if slices.ContainsFunc(versions, func(v zoneVersion) bool { return !sameSets(v.sets[name], now[name]) }) {
			changes.Names, changes.Sets = append(changes.Names, name), append(changes.Sets, now[name]...)
		}
	}
	return changes, nil
}

func (h *changeHost) lookAndKeep(ctx context.Context, zone record.Name, request Request) (Snapshot, error) {
	snapshot, err := h.Look(ctx, zone, request)
	if err != nil {
		return Snapshot{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if indexOf(h.seen[zone], snapshot.Version) < 0 {
		h.seen[zone] = append(h.seen[zone], zoneVersion{version: snapshot.Version, sets: byName(snapshot.Sets)})
	}
	return snapshot, nil
}

// versionsSince returns a version and all later ones, or none if it has not been seen.
func (h *changeHost) versionsSince(zone record.Name, version string) []zoneVersion {
	h.mu.Lock()
	defer h.mu.Unlock()
	first := indexOf(h.seen[zone], version)
	if first < 0 {
		return nil
	}
	return h.seen[zone][first:]
}

func indexOf(versions []zoneVersion, version string) int {
	return slices.IndexFunc(versions, func(v zoneVersion) bool { return v.version == version })
}

func byName(sets []record.Set) map[record.Name][]record.Set {
	named := make(map[record.Name][]record.Set, len(sets))
	for _, set := range sets {
		named[set.Name] = append(named[set.Name], set)
	}
	return named
}

// sameSets compares the sets of one name, in any order.
func sameSets(a, b []record.Set) bool {
	isMissing := func(set record.Set) bool {
		return !slices.ContainsFunc(b, func(other record.Set) bool { return other.Type == set.Type && other.Same(&set) })
	}
	return len(a) == len(b) && !slices.ContainsFunc(a, isMissing)
}
