package controller_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/render/wanip"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

type condition int

const (
	up condition = iota
	down
	hung
)

// link counts the calls to a fake service, and can make them fail or hang.
type link struct {
	mu        sync.Mutex
	condition condition
	latency   time.Duration
	calls     int
}

func (l *link) slow(d time.Duration) { l.mu.Lock(); l.latency = d; l.mu.Unlock() }

func (l *link) set(c condition) { l.mu.Lock(); l.condition = c; l.mu.Unlock() }
func (l *link) count() int      { l.mu.Lock(); defer l.mu.Unlock(); return l.calls }

func (l *link) call(ctx context.Context) error {
	l.mu.Lock()
	l.calls++
	c, latency := l.condition, l.latency
	l.mu.Unlock()
	if latency > 0 {
		if err := delay.Sleep(ctx, latency); err != nil {
			return err
		}
	}
	switch c {
	case down:
		return errors.New("the service is down")
	case hung:
		<-ctx.Done()
	case up:
	}
	return ctx.Err()
}

// files holds zone files by their stem. In an edit, "" removes a file.
type files map[string]string

func (f files) with(edit files) files {
	next := files{}
	maps.Copy(next, f)
	maps.Copy(next, edit)
	maps.DeleteFunc(next, func(_, text string) bool { return text == "" })
	return next
}

type commit struct {
	parent gitsync.Hash
	files  files
	merged *gitsync.Pull
}

// fakeForge is a repository and its forge. It merges whole files.
type fakeForge struct {
	git, forge link

	mu       sync.Mutex
	commits  map[gitsync.Hash]commit
	tip      gitsync.Hash
	numbered int
	open     map[int]gitsync.Pull
	queue    []gitsync.Ref
	// comments and statuses hold every write.
	comments map[int][]string
	statuses map[gitsync.Hash][]gitsync.Status
}

func newFakeForge() *fakeForge {
	return &fakeForge{
		commits: map[gitsync.Hash]commit{}, open: map[int]gitsync.Pull{},
		comments: map[int][]string{}, statuses: map[gitsync.Hash][]gitsync.Status{},
	}
}

func (h *fakeForge) commit(parent gitsync.Hash, edit files, merged *gitsync.Pull) gitsync.Hash {
	hash := gitsync.Hash(fmt.Sprintf("%07x%033x", len(h.commits)+1, 0))
	h.commits[hash] = commit{parent, h.commits[parent].files.with(edit), merged}
	return hash
}

func (h *fakeForge) locked(do func()) { h.mu.Lock(); defer h.mu.Unlock(); do() }

func (h *fakeForge) push(edit files) { h.locked(func() { h.tip = h.commit(h.tip, edit, nil) }) }

func (h *fakeForge) propose(edit files, fork bool) (number int) {
	h.locked(func() {
		h.numbered++
		number = h.numbered
		h.open[number] = gitsync.Pull{Number: number, Head: h.commit(h.tip, edit, nil), Fork: fork}
	})
	return number
}

func (h *fakeForge) amend(number int, edit files) {
	h.locked(func() {
		pull := h.open[number]
		pull.Head = h.commit(h.commits[pull.Head].parent, edit, nil)
		h.open[number] = pull
	})
}

func (h *fakeForge) enqueue(edit files) (hash gitsync.Hash) {
	h.locked(func() {
		hash = h.commit(h.tip, edit, nil)
		h.queue = append(h.queue, gitsync.Ref{Name: "refs/heads/queue/" + string(hash), Commit: hash})
	})
	return hash
}

func (h *fakeForge) accept(number int) {
	h.locked(func() {
		pull := h.open[number]
		edit, _ := h.edits(h.tip, pull.Head)
		h.tip = h.commit(h.tip, edit, &pull)
		delete(h.open, number)
	})
}

func (h *fakeForge) edits(tip, head gitsync.Hash) (edit files, conflicts []string) {
	ours, theirs, base := h.commits[tip].files, h.commits[head].files, h.commits[h.commits[head].parent].files
	edit = files{}
	for _, stem := range slices.Sorted(maps.Keys(base.with(theirs))) {
		switch {
		case theirs[stem] == base[stem] || theirs[stem] == ours[stem]:
		case ours[stem] == base[stem]:
			edit[stem] = theirs[stem]
		default:
			conflicts = append(conflicts, pathOf(stem))
		}
	}
	return edit, conflicts
}

func pathOf(stem string) string { return "zones/" + stem + ".yaml" }

func snapshot(hash gitsync.Hash, f files) gitsync.Snapshot {
	s := gitsync.Snapshot{Commit: hash}
	for _, stem := range slices.Sorted(maps.Keys(f)) {
		s.Files = append(s.Files, gitsync.File{Path: pathOf(stem), Data: []byte(f[stem])})
	}
	return s
}

func (h *fakeForge) Fetch(ctx context.Context) (tip gitsync.Hash, err error) {
	return answer(ctx, &h.git, &h.mu, func() gitsync.Hash { return h.tip })
}

// answer makes one call over a link, and does its work under the lock.
func answer[T any](ctx context.Context, l *link, mu *sync.Mutex, do func() T) (value T, err error) {
	if err := l.call(ctx); err != nil {
		return value, err
	}
	mu.Lock()
	defer mu.Unlock()
	return do(), nil
}

func (h *fakeForge) FetchRefs(ctx context.Context, _ []gitsync.Ref) error { return h.git.call(ctx) }

func (h *fakeForge) Snapshot(hash gitsync.Hash) (gitsync.Snapshot, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if c, ok := h.commits[hash]; ok {
		return snapshot(hash, c.files), nil
	}
	return gitsync.Snapshot{}, gitsync.ErrNotFetched
}

func (h *fakeForge) Merge(tip, head gitsync.Hash) (gitsync.Merge, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	edit, conflicts := h.edits(tip, head)
	touched := slices.Clone(conflicts)
	for stem := range edit {
		touched = append(touched, pathOf(stem))
	}
	slices.Sort(touched)
	return gitsync.Merge{Snapshot: snapshot(head, h.commits[tip].files.with(edit)), Touched: touched, Conflicts: conflicts}, nil
}

func (h *fakeForge) InForce(ctx context.Context, tip, last gitsync.Hash, mergedPull func(context.Context, gitsync.Hash) (*gitsync.Pull, error)) (gitsync.Standing, error) {
	var s gitsync.Standing
	for at := tip; at != "" && at != last && (last != "" || s.Commit == ""); h.locked(func() { at = h.commits[at].parent }) {
		pull, err := mergedPull(ctx, at)
		switch {
		case err != nil:
			return gitsync.Standing{}, err
		case pull != nil:
			if s.Merged = append(s.Merged, *pull); s.Commit == "" {
				s.Commit = at
			}
		case s.Commit == "":
			s.Unreviewed = append(s.Unreviewed, gitsync.Commit{Hash: at, Subject: "a push"})
		}
	}
	if s.Commit == "" {
		s.Commit = last
	}
	return s, nil
}

func (h *fakeForge) OpenPulls(ctx context.Context) ([]gitsync.Pull, error) {
	return answer(ctx, &h.forge, &h.mu, func() []gitsync.Pull { return slices.Collect(maps.Values(h.open)) })
}

func (h *fakeForge) MergedPull(ctx context.Context, hash gitsync.Hash) (*gitsync.Pull, error) {
	return answer(ctx, &h.forge, &h.mu, func() *gitsync.Pull { return h.commits[hash].merged })
}

func (h *fakeForge) Queued(ctx context.Context) ([]gitsync.Ref, error) {
	return answer(ctx, &h.forge, &h.mu, func() []gitsync.Ref { return slices.Clone(h.queue) })
}

func (h *fakeForge) Comment(ctx context.Context, number int) (string, error) {
	return answer(ctx, &h.forge, &h.mu, func() string { return last(h.comments[number]) })
}

func (h *fakeForge) SetComment(ctx context.Context, number int, text string) error {
	err := h.forge.call(ctx)
	if err == nil {
		h.locked(func() { h.comments[number] = append(h.comments[number], text) })
	}
	return err
}

func (h *fakeForge) SetStatus(ctx context.Context, hash gitsync.Hash, status gitsync.Status) error {
	err := h.forge.call(ctx)
	if err == nil {
		h.locked(func() { h.statuses[hash] = append(h.statuses[hash], status) })
	}
	return err
}

func last[T any](items []T) (item T) {
	if len(items) > 0 {
		item = items[len(items)-1]
	}
	return item
}

// sources is a cluster with Ingresses in the namespace a, and the WAN address.
type sources struct {
	wan     link
	changed chan struct{}

	mu      sync.Mutex
	listing render.Listing
	// others holds the kinds beside Ingress.
	others render.Cluster
	addr   netip.Addr
}

func (s *sources) Watch([]zones.Kind)       {}
func (s *sources) Wait(context.Context)     {}
func (s *sources) Changed() <-chan struct{} { return s.changed }

func (s *sources) Snapshot() render.Cluster {
	s.mu.Lock()
	defer s.mu.Unlock()
	snapshot := render.Cluster{zones.Ingress: s.listing}
	maps.Copy(snapshot, s.others)
	return snapshot
}

func (s *sources) setIngresses(err error, hosts ...string) {
	var objects []*render.Object
	for _, name := range hosts {
		objects = append(objects, &render.Object{
			Ref: zones.ObjectRef{Kind: zones.Ingress, Namespace: "a", Name: name}, Hosts: []string{name + ".a.com"},
			IPs: []netip.Addr{netip.MustParseAddr("192.0.2.80")},
		})
	}
	s.mu.Lock()
	s.listing = render.Listing{Err: err, Namespaces: map[string][]*render.Object{"a": objects}}
	s.mu.Unlock()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *sources) setWAN(addr string) { s.mu.Lock(); s.addr = netip.MustParseAddr(addr); s.mu.Unlock() }

func (s *sources) detect(ctx context.Context, _ wanip.Family) (netip.Addr, error) {
	return answer(ctx, &s.wan, &s.mu, func() netip.Addr { return s.addr })
}

type store struct {
	link
	guard sync.Mutex
	data  []byte
}

func (s *store) Load(ctx context.Context) ([]byte, error) {
	return answer(ctx, &s.link, &s.guard, func() []byte { return s.data })
}

func (s *store) Save(ctx context.Context, data []byte) error {
	_, err := answer(ctx, &s.link, &s.guard, func() []byte { s.data = data; return data })
	return err
}

// dns is a provider with no versions, whose reads and writes can fail apart.
type dns struct {
	reads, writes link
	memory        *providertest.Memory
	// frozen, while it is set, is listed in place of the zone.
	frozen atomic.Pointer[[]record.Set]
}

func (d *dns) Limits() provider.Limits { return d.memory.Limits() }

func (d *dns) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	if err := d.reads.call(ctx); err != nil {
		return nil, err
	}
	if sets := d.frozen.Load(); sets != nil {
		return slices.Clone(*sets), nil
	}
	return d.memory.Read(ctx, zone)
}

func (d *dns) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	if err := d.writes.call(ctx); err != nil {
		return err
	}
	return d.memory.Write(ctx, zone, edits)
}
