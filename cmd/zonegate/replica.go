package main

import (
	"cmp"
	"context"
	"math"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zonegate/zonegate/reconcile/controller"
	"github.com/zonegate/zonegate/reconcile/controller/kube"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/report/kubestatus"
	"github.com/zonegate/zonegate/zones/record"
)

// replica is one process of an installation. It runs a controller for as long as it leads, and a new
// one each time, so that nothing learnt in an earlier term is trusted.
type replica struct {
	identity string
	options  controller.Options
	// address is where the other replicas reach its status listener, if that is known.
	address netip.AddrPort
	// home and board are nil where there is no election: the process then always leads.
	home  *kube.Home
	board *kubestatus.Board
	// leading is nil while it follows.
	leading atomic.Pointer[controller.Controller]
}

func (r *replica) run(ctx context.Context) {
	if r.home == nil {
		r.lead(ctx, controller.New(r.options))
		return
	}
	var warming sync.WaitGroup
	defer warming.Wait()
	warming.Go(func() { r.keepCloneWarm(ctx) })
	r.home.Lead(ctx, r.term)
}

func (r *replica) lead(ctx context.Context, c *controller.Controller) {
	r.leading.Store(c)
	r.options.Metrics.SetLeader(true)
	c.Run(ctx)
	r.leading.Store(nil)
	r.options.Metrics.SetLeader(false)
}

// term is one spell as the leader of an election.
func (r *replica) term(ctx context.Context) {
	options := r.options
	options.Store, options.OnChange, options.OnApply = r.home.State(), r.board.Changed, r.board.Applied
	if options.DetectWAN != nil {
		options.DetectWAN = r.home.CacheWAN(options.DetectWAN, cmp.Or(options.WANInterval, time.Minute), options.Metrics.WANCacheRead)
	}
	c := controller.New(options)

	var beside sync.WaitGroup
	beside.Go(func() { r.home.OnWake(ctx, c.Wake) })
	beside.Go(func() {
		// Until the first passes are done, the last leader's status is nearer the truth.
		c.AwaitFirstPasses(ctx)
		r.board.Run(ctx, func() report.Status { return r.reportOf(c) }, c.Records, c.Objects)
	})
	if options.DetectWAN != nil {
		beside.Go(func() { r.home.OnNodeAddress(ctx, c.DetectWAN) })
	}
	r.lead(ctx, c)
	beside.Wait()
	options.Cluster.Watch(nil)
	for _, remote := range options.Remote {
		remote.Watch(nil)
	}
}

// keepCloneWarm fetches while the replica follows, so that it can take over at once, and also while
// the Git host is down. It sets no deadline: a fetch ends by itself when it stops making progress.
func (r *replica) keepCloneWarm(ctx context.Context) {
	interval := max(r.options.GitInterval, time.Second)
	for pause := time.Second; ; pause = interval {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if r.leading.Load() == nil {
			start := time.Now()
			_, err := r.options.Repo.Fetch(ctx)
			r.options.Metrics.GitCall("fetch", time.Since(start), err)
		}
	}
}

// ready is true for every replica of an election, as each takes webhooks and serves status.
func (r *replica) ready() bool {
	c := r.leading.Load()
	return r.home != nil || c != nil && c.Ready()
}

func (r *replica) wake() {
	if c := r.leading.Load(); c != nil {
		c.Wake()
	} else if r.home != nil {
		r.home.WakeLeader()
	}
}

func (r *replica) reportOf(c *controller.Controller) report.Status {
	status := c.Report()
	status.Leader, status.LeaderAddress = r.identity, r.address
	return status
}

// status is the leader's own, or else what the leader last published.
func (r *replica) status(ctx context.Context) report.Status {
	if c := r.leading.Load(); c != nil {
		status := r.reportOf(c)
		status.Records, _ = c.Records(math.MaxInt)
		return status
	}
	if r.home == nil {
		return report.Status{Owner: r.options.Owner}
	}
	status, readErr := r.board.Read(ctx)
	leader, err := r.home.Leader()
	status.Owner, status.Leader = r.options.Owner, leader
	var cause string
	switch {
	case err != nil:
		cause = "no leader is known: " + err.Error()
	case leader == "":
		cause = "no replica holds the Lease, so nothing is being applied"
	case readErr != nil:
		cause = "the leader's status cannot be read: " + readErr.Error()
	default:
		return status
	}
	problem := record.Errorf(record.CodeNoLeader, record.Position{}, "%s", r.options.Redact(cause))
	status.Problems = append([]record.Problem{problem}, status.Problems...)
	return status
}
