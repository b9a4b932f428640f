package controller

import (
	"cmp"
	"context"
	"log/slog"
	"net/netip"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/render/wanip"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/report/metrics"
	"github.com/zonegate/zonegate/report/notify"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/codeowners"
)

// Repository is the Git repository, as gitsync.Repo gives it.
type Repository interface {
	Fetch(ctx context.Context) (gitsync.Hash, error)
	FetchRefs(ctx context.Context, refs []gitsync.Ref) error
	Snapshot(commit gitsync.Hash) (gitsync.Snapshot, error)
	Merge(tip, head gitsync.Hash) (gitsync.Merge, error)
	InForce(ctx context.Context, tip, last gitsync.Hash, mergedPull func(context.Context, gitsync.Hash) (*gitsync.Pull, error)) (gitsync.Standing, error)
}

// Options configures a Controller. Owner, Repo and Providers are required.
type Options struct {
	Owner string
	// Dir is the zones directory within the repository; "zones" by default.
	Dir  string
	Repo Repository
	// Forge is nil for a repository with no pull requests. With RequireMergedPR, nothing is then applied.
	Forge           gitsync.Forge
	RequireMergedPR bool
	// RequireReview puts a team's files in force only if its reviewers or an admin approved them. It needs RequireMergedPR, a
	// Forge that is a gitsync.ReviewReader and a Repo that is a gitsync.History. Without those two, nothing new is applied.
	RequireReview bool
	// ForkPlans lets pull requests from forks see live data.
	ForkPlans bool
	// CodeOwners is how the forge reads that file. The zero value is GitHub's way.
	CodeOwners codeowners.Dialect
	Providers  map[string]provider.Provider
	// Cluster and DetectWAN are nil where there is no such source.
	Cluster   Cluster
	DetectWAN func(context.Context, wanip.Family) (netip.Addr, error)
	// ClusterName is another name by which the files may call Cluster. Remote holds further clusters, which are only read.
	ClusterName zones.ClusterName
	Remote      map[zones.ClusterName]Cluster
	// GitInterval, WANInterval and Resync default to 30 seconds, 1 minute and 5 minutes.
	GitInterval, WANInterval, Resync time.Duration
	// DeleteAfter is how long a discovered record outlives its object.
	DeleteAfter time.Duration
	// Store keeps the state across restarts; without one it is kept in memory.
	Store   Store
	Metrics *metrics.Metrics
	Log     *slog.Logger
	// Notify lists the webhooks that are told of each change of state.
	Notify []notify.Sink
	// Redact, if set, removes credentials from the text of errors.
	Redact func(string) string
	// OnChange, if set, is called when the status may have changed. It must not block.
	OnChange func()
	// OnApply, if set, is told of each pass that wrote, with the changes that it tried. It must not block.
	OnApply func(report.Apply, []reconcile.Change)
}

func (o Options) withDefaults() Options {
	o.Dir = cmp.Or(o.Dir, "zones")
	o.GitInterval = cmp.Or(o.GitInterval, 30*time.Second)
	o.WANInterval = cmp.Or(o.WANInterval, time.Minute)
	o.Resync = cmp.Or(o.Resync, 5*time.Minute)
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	if o.Metrics == nil {
		o.Metrics = metrics.New()
	}
	if o.Redact == nil {
		o.Redact = func(text string) string { return text }
	}
	if o.OnChange == nil {
		o.OnChange = func() {}
	}
	if o.OnApply == nil {
		o.OnApply = func(report.Apply, []reconcile.Change) {}
	}
	return o
}

// Cluster is the live cluster, as cluster.Watcher gives it.
type Cluster interface {
	Watch(kinds []zones.Kind)
	Wait(ctx context.Context)
	Snapshot() render.Cluster
	Changed() <-chan struct{}
}

// FixedCluster is a Cluster that never changes.
type FixedCluster render.Cluster

// Watch does nothing.
func (FixedCluster) Watch([]zones.Kind) {}

// Wait returns at once.
func (FixedCluster) Wait(context.Context) {}

// Snapshot returns the objects.
func (f FixedCluster) Snapshot() render.Cluster { return render.Cluster(f) }

// Changed never fires.
func (FixedCluster) Changed() <-chan struct{} { return nil }
