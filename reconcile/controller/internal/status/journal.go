package status

import "github.com/zonegate/zonegate/reconcile/controller/internal/state"

// Journal returns the journal of applies, which is a section of the state.
func (r *Reporter) Journal() *state.Journal { return &r.journal }
