package report

import "time"

// The JSON field names in this file are a public contract: add to them, never rename them.

// InputKind is a kind of thing that the controller reads.
type InputKind string

// The kinds.
const (
	InputGit      InputKind = "git"
	InputProvider InputKind = "provider"
	InputCluster  InputKind = "cluster"
	InputWAN      InputKind = "wan"
)

// Reading says how current the controller's knowledge of one of its inputs is.
type Reading struct {
	Kind InputKind `json:"kind"`
	// Name is that of the provider or the cluster, or the IP family of the WAN address.
	Name string `json:"name,omitempty"`
	// LastRead is when it last answered, and zero if it has not since the leader began. For a provider it is the
	// time of the zone that was read longest ago.
	LastRead time.Time `json:"lastRead,omitzero"`
	// Stale is true if the last attempt failed, or if an answer is overdue.
	Stale bool `json:"stale"`
}

// NewReading judges an input that is read at an interval.
func NewReading(kind InputKind, name string, lastRead time.Time, failed bool, interval time.Duration) Reading {
	// One slow read, or a wait in a queue, is not yet a sign of trouble.
	const patience = time.Minute
	return Reading{
		Kind:     kind,
		Name:     name,
		LastRead: lastRead.UTC().Truncate(time.Second),
		Stale:    failed || lastRead.IsZero() || time.Since(lastRead) > 2*interval+patience,
	}
}

// Title names the input, as in "Git" or "Provider gandi".
func (r Reading) Title() string {
	kind := map[InputKind]string{InputGit: "Git", InputProvider: "Provider", InputCluster: "Cluster", InputWAN: "WAN"}[r.Kind]
	if r.Name == "" {
		return kind
	}
	return kind + " " + r.Name
}

func staleReadings(readings []Reading) (stale []Reading) {
	for _, reading := range readings {
		if reading.Stale {
			stale = append(stale, reading)
		}
	}
	return stale
}
