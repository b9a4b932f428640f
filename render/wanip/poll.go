package wanip

import (
	"context"
	"fmt"
	"net/netip"
)

// Poll is one round of asking a family's detectors.
type Poll struct {
	// Addr is the address that won. It is the zero Addr if none did.
	Addr netip.Addr
	// Quorum is how many detectors had to agree.
	Quorum int
	// Votes are in the order of the options.
	Votes []Vote
}

// Vote is one detector's address, or why it gave none.
type Vote struct {
	// Detector is its URL, without any credential or query.
	Detector string
	Addr     netip.Addr
	Err      error
	// Abstains is true for a detector that serves only the other family, and so does not count.
	Abstains bool
}

// Poll is Detect, with the vote of each detector. It returns the votes also if no address won.
func (d *Detector) Poll(ctx context.Context, family Family) (Poll, error) {
	panel, ok := d.panels[family]
	if !ok {
		return Poll{}, fmt.Errorf("%s is not an address family", family)
	}
	if len(panel.members) == 0 {
		return Poll{}, fmt.Errorf("%w for %s", ErrNoDetectors, family)
	}
	timed, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	votes := panel.poll(timed, d.resolver)
	var poll Poll
	_, poll.Quorum = panel.count(votes)
	for _, v := range votes {
		poll.Votes = append(poll.Votes, Vote{Detector: v.label, Addr: v.addr, Err: v.err, Abstains: v.abstains})
	}
	// The votes that were cut short might have gone to another address.
	if err := ctx.Err(); err != nil {
		return poll, fmt.Errorf("detecting the %s address: %w: %s", family, err, describe(votes))
	}
	var err error
	poll.Addr, err = panel.decide(votes)
	return poll, err
}
