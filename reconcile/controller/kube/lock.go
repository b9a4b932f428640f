package kube

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// lock is the Lease for one campaign. It mends four faults of client-go's elector, which by itself:
//   - goes on leading until its deadline, although it has seen another holder;
//   - counts that deadline from the answer to a renewal, and not from the request;
//   - waits for an answer without a timeout;
//   - does not say why it fails.
type lock struct {
	*resourcelock.LeaseLock
	home *Home
	// lose ends the campaign, and with it the term.
	lose func()
	// tried is set once a write has been sent. Even a write that failed may have taken effect.
	tried bool
	// renewed is when the last successful write was sent, and expiry calls lose if no other follows.
	renewed time.Time
	expiry  *time.Timer
}

func (h *Home) newLock(lose func()) *lock {
	meta := h.meta(leaseName)
	return &lock{home: h, lose: lose, LeaseLock: &resourcelock.LeaseLock{
		LeaseMeta: meta, Labels: meta.Labels, Client: h.leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: h.identity},
	}}
}

func (l *lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	request, cancel := context.WithTimeout(ctx, l.home.timings.renewDeadline/2)
	defer cancel()
	record, raw, err := l.LeaseLock.Get(request)
	switch {
	case err == nil:
		if l.expiry != nil && record.HolderIdentity != l.Identity() {
			l.lose()
		}
		l.home.view.saw(record, l.Identity())
	case apierrors.IsNotFound(err):
		l.home.view.failed(l.home.log, false, nil)
	case ctx.Err() == nil:
		l.home.view.failed(l.home.log, false, explain("get", "leases", l.home.namespace, leaseName, err))
	}
	return record, raw, err
}

func (l *lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	if leader, _ := l.home.Leader(); leader != "" && leader != l.Identity() {
		return errors.New("the Lease was deleted, but its holder may still be leading")
	}
	return l.write(ctx, "create", l.LeaseLock.Create, record)
}

func (l *lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	if time.Since(l.renewed) < l.home.timings.renew {
		// The elector renews as often as a follower looks. That is needless load on etcd, so some are skipped.
		return nil
	}
	return l.write(ctx, "update", l.LeaseLock.Update, record)
}

func (l *lock) write(ctx context.Context, verb string,
	send func(context.Context, resourcelock.LeaderElectionRecord) error, record resourcelock.LeaderElectionRecord,
) error {
	request, cancel := context.WithTimeout(ctx, l.home.timings.renewDeadline/2)
	defer cancel()
	sent := time.Now()
	l.tried = true
	if err := send(request, record); err != nil {
		deleted := verb == "update" && apierrors.IsNotFound(err)
		if ctx.Err() == nil && !lostRace(err) && !deleted {
			l.home.view.failed(l.home.log, true, explain(verb, "leases", l.home.namespace, leaseName, err))
		}
		return err
	}
	until := sent.Add(l.home.timings.renewDeadline)
	l.renewed = sent
	if l.expiry == nil {
		l.expiry = time.AfterFunc(time.Until(until), l.lose)
	} else {
		l.expiry.Reset(time.Until(until))
	}
	l.home.view.renewedBy(l.Identity(), until)
	return nil
}

// release frees the Lease if it still names this replica. The elector must have stopped.
func (l *lock) release(ctx context.Context) {
	if l.expiry != nil {
		l.expiry.Stop()
	}
	l.home.view.resigned()
	if !l.tried {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	for {
		record, _, err := l.LeaseLock.Get(ctx)
		if err == nil && record.HolderIdentity == l.Identity() {
			record.HolderIdentity = ""
			err = l.LeaseLock.Update(ctx, *record)
		}
		// A renewal that was cancelled may still have taken effect since the read.
		if lostRace(err) {
			continue
		}
		if err != nil && !apierrors.IsNotFound(err) && l.expiry != nil {
			l.home.log.Warn("the lease is left to expire", "error", explain("update", "leases", l.home.namespace, leaseName, err))
		}
		return
	}
}

// leaseView is what this replica knows of the Lease. It measures time by its own clock only, never by the
// holder's.
type leaseView struct {
	mu      sync.Mutex
	holder  string
	renewed time.Time
	// expires is when another replica's Lease runs out, and ownUntil when this replica must stop leading.
	expires, ownUntil time.Time
	// Reads and writes alternate, so a good read must not hide that every write fails.
	readErr, writeErr error
	fault             fault
}

func (v *leaseView) leader(self string) (string, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	until := v.expires
	if v.holder == self {
		until = v.ownUntil
	}
	if time.Now().Before(until) {
		return v.holder, v.err()
	}
	return "", v.err()
}

func (v *leaseView) err() error {
	if v.readErr != nil {
		return v.readErr
	}
	return v.writeErr
}

func (v *leaseView) saw(record *resourcelock.LeaderElectionRecord, self string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.readErr = nil
	if record.HolderIdentity != v.holder || !record.RenewTime.Time.Equal(v.renewed) {
		v.holder, v.renewed = record.HolderIdentity, record.RenewTime.Time
		v.expires = time.Now().Add(time.Duration(record.LeaseDurationSeconds) * time.Second)
		if v.holder != "" && v.holder != self {
			v.writeErr = nil
		}
	}
	if v.writeErr == nil {
		v.fault = fault{}
	}
}

func (v *leaseView) renewedBy(self string, until time.Time) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.holder, v.ownUntil = self, until
	v.readErr, v.writeErr, v.fault = nil, nil, fault{}
}

func (v *leaseView) resigned() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.ownUntil = time.Time{}
}

func (v *leaseView) failed(log *slog.Logger, write bool, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if write {
		v.writeErr = err
	} else {
		v.readErr = err
	}
	v.fault.note(log, "this replica cannot lead", v.err())
}
