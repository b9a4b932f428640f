package gitsync

import (
	"time"

	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

const (
	MaxPacks   = maxPacks
	MaxRunning = maxRunning
)

func (r *Repo) SetClock(now func() time.Time)         { r.now = now }
func (r *Repo) SetStallTimeout(timeout time.Duration) { r.remote.StallTimeout = timeout }
func (r *Repo) SetPullTimeout(timeout time.Duration)  { r.pullTimeout = timeout }
func (r *Repo) SetPullLimits(limits pack.Limits)      { r.pullLimits = limits }
func (r *Repo) Damaged() bool                         { return r.store.Damaged() }
