package kube

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/zonegate/zonegate/reconcile/delay"
)

const releaseTimeout = 2 * time.Second

// Lead campaigns for the Lease until ctx ends, and calls term each time it wins. term's context ends
// with ctx, or when the Lease is lost: seconds before another replica may take it. The Lease is
// released, and the next campaign begins, only after term has returned. Call Lead once.
func (h *Home) Lead(ctx context.Context, term func(context.Context)) {
	for ctx.Err() == nil {
		h.campaign(ctx, term)
		// This is longer than a follower waits between tries, so that another replica gets the first chance.
		_ = delay.Sleep(ctx, 3*h.timings.retry)
	}
}

func (h *Home) campaign(ctx context.Context, term func(context.Context)) {
	// The Lease is still renewed after ctx ends, so that no other replica leads while a slow term is stopping.
	electing, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	lock := h.newLock(stop)
	won := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:          lock,
		LeaseDuration: h.timings.lease,
		RenewDeadline: h.timings.renewDeadline,
		RetryPeriod:   h.timings.retry,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) { won <- leading },
			OnStoppedLeading: stop,
		},
	})
	if err != nil {
		h.view.failed(h.log, true, err)
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		elector.Run(electing)
	}()
	select {
	case leading := <-won:
		h.serve(ctx, leading, term)
	case <-ctx.Done():
	case <-done:
	}
	stop()
	<-done
	lock.release(ctx)
}

// serve runs term until ctx or leading ends.
func (h *Home) serve(ctx, leading context.Context, term func(context.Context)) {
	if ctx.Err() != nil || leading.Err() != nil {
		return
	}
	serving, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(leading, cancel)()
	h.log.Info("became the leader", "identity", h.identity)
	term(serving)
	if leading.Err() != nil {
		h.log.Warn("lost the lease, and stopped leading", "identity", h.identity)
	}
}

// Leader tells, from what Lead last saw, who has a live Lease: "" if nobody does. The error says why
// the Lease cannot be read or taken.
func (h *Home) Leader() (identity string, err error) {
	return h.view.leader(h.identity)
}

// Holder reads who has an unexpired Lease now: "" if nobody does. Unlike the election, it trusts the
// holder's clock.
func (h *Home) Holder(ctx context.Context) (string, error) {
	record, err := h.readLease(ctx)
	if err != nil || time.Since(record.RenewTime.Time) >= time.Duration(record.LeaseDurationSeconds)*time.Second {
		return "", err
	}
	return record.HolderIdentity, nil
}

// readLease gives an empty record if there is no Lease.
func (h *Home) readLease(ctx context.Context) (*resourcelock.LeaderElectionRecord, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	lease, err := h.leases.Leases(h.namespace).Get(ctx, leaseName, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return &resourcelock.LeaderElectionRecord{}, nil
	case err != nil:
		return nil, explain("get", "leases", h.namespace, leaseName, err)
	}
	return resourcelock.LeaseSpecToLeaderElectionRecord(&lease.Spec), nil
}
