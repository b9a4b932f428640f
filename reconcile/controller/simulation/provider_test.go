package simulation

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile/delay"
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
	// latency is how long the reply to a write takes, and lag is how old a listing is.
	latency, lag time.Duration
	targets      map[record.Name]*target
}

// target is one zone at one provider, as the model follows it.
type target struct {
	*zone
	dns   *dns
	sets  map[*host]*liveSet
	marks map[record.Key]string
	// refusesReads is how many of the next reads fail.
	refusesReads int
	// earlier holds, for a listing that lags, the zone as it was until each recent write.
	earlier []pastListing
	// plannedAt is when the latest unbroken run of writes began, and repliedAt is when the last of them was answered.
	plannedAt, repliedAt time.Time
}

func (t *target) String() string { return string(t.name) + " at " + t.dns.name }

type pastListing struct {
	until time.Time
	sets  []record.Set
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

func (d *dns) Read(ctx context.Context, name record.Name) ([]record.Set, error) {
	return call(ctx, d.world, d.name, "read "+string(name), func() ([]record.Set, error) {
		t := d.targets[name]
		if t.refusesReads > 0 {
			t.refusesReads--
			return nil, errors.New("the zone is busy")
		}
		t.earlier = slices.DeleteFunc(t.earlier, func(past pastListing) bool { return time.Since(past.until) >= d.lag })
		if len(t.earlier) > 0 {
			d.world.count("stale listing")
			return slices.Clone(t.earlier[0].sets), nil
		}
		return d.memory.Read(ctx, name)
	})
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
		t.earlier = append(t.earlier, pastListing{until: time.Now(), sets: t.dns.memory.Sets(t.name)})
	}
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
