package gitsync

import "time"

const MaxPacks = maxPacks

func (r *Repo) SetClock(now func() time.Time) { r.now = now }
