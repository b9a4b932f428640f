package simulation

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/reconcile/internal/partialtest"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

// The owners of sets.
const (
	us          = "prod"
	rival       = "staging"
	externalDNS = "external-dns:old"
	nobody      = ""
)

// dns is a provider that has each edit judged.
type dns struct {
	world  *world
	name   string
	memory *providertest.Memory
	// front is what the controller is given, and cheapest is the cheapest read that it offers.
	front    provider.Provider
	cheapest partialtest.Request
	// obliging is true while it answers no partial read with errors.ErrUnsupported.
	obliging bool
	// latency is how long the reply to a write takes, and lag is how old a read is.
	latency, lag time.Duration
	// prompt is the kind of request, if any, that does not lag.
	prompt  partialtest.Request
	targets map[record.Name]*target
}

// target is one zone at one provider, as the model follows it.
type target struct {
	*zone
	dns   *dns
	sets  map[*host]*liveSet
	marks map[record.Key]string
	// version rises with each write.
	version int
	// refusesReads is how many of the next reads fail.
	refusesReads int
	// earlier holds, for a listing that lags, the zone as it was until each recent write.
	earlier []pastListing
	// plannedAt is when the latest unbroken run of writes began, and repliedAt is when the last of them was answered.
	plannedAt, repliedAt time.Time
	// lastRead is the kind of the last read. unlisted holds the times of the foreign writes that no read of the whole zone has shown.
	lastRead partialtest.Request
	unlisted []time.Time
}

func (t *target) String() string { return string(t.name) + " at " + t.dns.name }

type pastListing struct {
	until time.Time
	partialtest.Snapshot
}

// liveSet is one name at one target.
type liveSet struct {
	timeline
	// asOf is the oldest merge that can account for our last write. It is 0 after someone else's.
	asOf int
	// createdUnmarked is true if a late listing made the controller create it with no mark.
	createdUnmarked bool
	// heldWith lists the deletions of its team that the status has shown as held along with this one, and
	// lastShownWith those of the last time.
	heldWith, lastShownWith []*host
	// It came to be held after notHeldAt, and by heldAt.
	notHeldAt, heldAt time.Time
}

func (t *target) set(h *host) *liveSet {
	if t.sets[h] == nil {
		t.sets[h] = &liveSet{}
	}
	return t.sets[h]
}

func (t *target) live(h *host) datum { return t.set(h).last().datum }

// owns reports whether the name has a set that is ours.
func (t *target) owns(h *host) bool {
	live := t.live(h)
	return live.exists() && (t.exclusive || t.marks[record.Key{Name: h.name, Type: live.typ}] == us)
}

func (d *dns) Limits() provider.Limits { return d.memory.Limits() }

// offer chooses how the provider can be read.
func (d *dns) offer(cheapest partialtest.Request) {
	d.cheapest, d.front = cheapest, partialtest.New(d, cheapest)
}

func (d *dns) Look(ctx context.Context, name record.Name, request partialtest.Request) (partialtest.Snapshot, error) {
	if request == partialtest.Version && d.cheapest != partialtest.Changes {
		return partialtest.Snapshot{}, nil
	}
	w, key := d.world, string(request)+" "+string(name)
	return call(ctx, w, d.name, key, func() (partialtest.Snapshot, error) {
		t := d.targets[name]
		switch {
		case request != partialtest.Version && t.refusesReads > 0:
			t.refusesReads--
			return partialtest.Snapshot{}, errors.New("the zone is busy")
		case request.Partial() && !d.obliging && w.chance(key)%12 == 0:
			w.count("unsupported read")
			return partialtest.Snapshot{}, errors.ErrUnsupported
		}
		return t.look(request), nil
	})
}

// look returns the zone as a request sees it.
func (t *target) look(request partialtest.Request) partialtest.Snapshot {
	w, lag := t.dns.world, t.dns.lag
	t.earlier = slices.DeleteFunc(t.earlier, func(past pastListing) bool { return time.Since(past.until) >= lag })
	if request == t.dns.prompt {
		lag = 0
	}
	w.count(string(request))
	if *traceReads {
		w.note("  %s: %s", t, request)
	}
	t.lastRead = request
	if request != partialtest.Names {
		t.unlisted = slices.DeleteFunc(t.unlisted, func(at time.Time) bool { return time.Since(at) >= lag })
	}
	if lag == 0 || len(t.earlier) == 0 {
		return t.snapshot()
	}
	w.count("stale " + string(request))
	return partialtest.Snapshot{Version: t.earlier[0].Version, Sets: slices.Clone(t.earlier[0].Sets)}
}

func (t *target) snapshot() partialtest.Snapshot {
	return partialtest.Snapshot{Version: strconv.Itoa(t.version), Sets: t.dns.memory.Sets(t.name)}
}

func (d *dns) Misused(err error) {
	d.world.mu.Lock()
	defer d.world.mu.Unlock()
	d.world.violate("%s: %v", d.name, err)
}

func (d *dns) Write(ctx context.Context, name record.Name, edits []provider.Edit) error {
	w, t, sentAt := d.world, d.targets[name], time.Now()
	replyLost, err := call(ctx, w, d.name, "write "+string(name), func() (bool, error) {
		if !sentAt.Equal(t.repliedAt) {
			t.plannedAt = sentAt
		}
		t.repliedAt = time.Now().Add(d.latency)
		t.beforeChange()
		if err := d.memory.Write(ctx, name, edits); err != nil {
			return false, err
		}
		for _, edit := range edits {
			w.account(t, edit)
		}
		return w.outages[d.name] == flaky && w.chance("reply "+string(name))%3 == 0, nil
	})
	if err != nil {
		return err
	}
	if err := delay.Sleep(ctx, d.latency); err != nil || replyLost {
		return errors.Join(provider.ErrUnavailable, err)
	}
	return nil
}

func (t *target) beforeChange() {
	if t.dns.lag > 0 {
		t.earlier = append(t.earlier, pastListing{until: time.Now(), Snapshot: t.snapshot()})
	}
	t.version++
}

// account has an edit that took effect judged, and follows it in the model.
func (w *world) account(t *target, edit provider.Edit) {
	w.dnsWrites++
	name := string(edit.Key().Name)
	switch {
	case strings.Contains(name, "._zonegate."):
		key := markedKey(edit)
		w.judgeMark(t, key, edit.After != nil)
		t.marks[key] = us
		if edit.After == nil {
			delete(t.marks, key)
		}
	case strings.HasPrefix(name, markerPrefix):
		w.judgeMarkerRemoval(t, w.byName[record.Name(strings.TrimPrefix(name, markerPrefix))])
	default:
		h, after := w.byName[edit.Key().Name], datumOf(edit.After)
		w.note("  %s: %s becomes %s", t, h, after)
		w.judgeWrite(t, h, after)
		t.set(h).set(after)
		t.set(h).heldWith = nil
	}
}

func markedKey(edit provider.Edit) record.Key {
	mark := edit.After
	if mark == nil {
		mark = edit.Before
	}
	_, rest, _ := strings.Cut(mark.Values[0], " name=")
	name, typ, _ := strings.Cut(rest, " type=")
	return record.Key{Name: record.Name(name), Type: record.Type(typ)}
}

// markerPrefix begins the name of external-dns's marker for an A set.
const markerPrefix = "a-"

// meddle writes as someone else at the provider would. With an owner, it also claims the set for that owner.
func (t *target) meddle(h *host, d datum, owner string) {
	t.dns.world.note("  %s: someone else (%q) makes %s %s", t, owner, h, d)
	t.beforeChange()
	t.unlisted = append(t.unlisted, time.Now())
	memory, key := t.dns.memory, record.Key{Name: h.name, Type: d.typ}
	memory.Delete(t.name, record.Key{Name: h.name, Type: t.live(h).typ})
	if d.exists() {
		memory.Put(t.name, d.at(h.name))
	}
	t.set(h).set(d)
	t.set(h).asOf = 0
	switch owner {
	case rival:
		sum := sha256.Sum256([]byte(key.String()))
		hash := strings.ToLower(base32.HexEncoding.WithPadding(base32.NoPadding).EncodeToString(sum[:16]))
		text := fmt.Sprintf("v=zonegate1 owner=%s name=%s type=%s", owner, key.Name, key.Type)
		memory.Put(t.name, record.NewSet(record.Name(hash+"._zonegate.")+t.name, record.TXT, 3600, text))
		t.marks[key] = owner
	case externalDNS:
		memory.Put(t.name, record.NewSet(markerPrefix+h.name, record.TXT, 300, "heritage=external-dns,external-dns/owner=old"))
		t.marks[key] = owner
	}
}
