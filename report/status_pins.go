package report

import (
	"time"

	"github.com/zonegate/zonegate/zones/record"
)

// The JSON field names in this file are a public contract: add to them, never rename them.

// StatusPin is a pin that holds at one provider.
type StatusPin struct {
	Name     record.Name `json:"name"`
	Zone     record.Name `json:"zone"`
	Provider string      `json:"provider"`
	Team     string      `json:"team"`
	// Until is zero for a pin that cannot be read, which holds until it is removed.
	Until  time.Time `json:"until,omitzero"`
	Reason string    `json:"reason"`
}

// StatusFreeze is the policy's freeze. The zero value is none.
type StatusFreeze struct {
	Until  time.Time `json:"until"`
	Reason string    `json:"reason"`
}
