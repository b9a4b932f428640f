package gitsync

import (
	"time"

	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

const MaxRunning = maxRunning

func (r *Repo) SetClock(now func() time.Time)         { r.now = now }
func (r *Repo) SetStallTimeout(timeout time.Duration) { r.remote.StallTimeout = timeout }
func (r *Repo) SetPullTimeout(timeout time.Duration)  { r.pullTimeout = timeout }
func (r *Repo) SetPullLimits(limits pack.Limits)      { r.pullLimits = limits }
func (r *Repo) SetGrowth(bytes int64)                 { r.store.SetGrowth(bytes) }
func (r *Repo) HoldClone() (release func())           { return r.store.Hold() }
func (r *Repo) Damaged() bool                         { return r.store.Damaged() }

// AwaitTidying must not overlap with Fetch.
func (r *Repo) AwaitTidying() {
	if r.tidying != nil {
		<-r.tidying.done
	}
}
