// Package wanip finds this network's public address by asking several HTTP and STUN services and
// counting their votes. It keeps no address: after an error, the caller keeps the last good value.
package wanip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"
)

const defaultTimeout = 5 * time.Second

// ErrNoDetectors is the error of Detect for a family that the options give no detector for.
var ErrNoDetectors = errors.New("no detectors are listed")

// Options configures a Detector.
type Options struct {
	// Detectors are http:// or https:// URLs that answer with the caller's address and nothing else,
	// or STUN servers as stun:host:port. There are no defaults.
	Detectors []string
	// Quorum is how many must agree. The default is more than half of those that can serve the family.
	Quorum int
	// IPv6Detectors, if there are any, are asked for the IPv6 address in the place of Detectors. Detectors may then be
	// empty, for a site that has no IPv4 address.
	IPv6Detectors []string
	// IPv6Quorum is to IPv6Detectors what Quorum is to Detectors.
	IPv6Quorum int
}

// Detector asks the configured services. It is safe for concurrent use.
type Detector struct {
	panels   map[Family]*panel
	resolver *net.Resolver
	timeout  time.Duration
}

// New checks the options. It does no I/O.
func New(options Options) (*Detector, error) {
	if len(options.Detectors)+len(options.IPv6Detectors) == 0 {
		return nil, fmt.Errorf("%w; give http(s) URLs or stun:host:port", ErrNoDetectors)
	}
	v4, err := newPanel(IPv4, options.Detectors, options.Quorum)
	if err != nil {
		return nil, err
	}
	detectors, quorum := options.IPv6Detectors, options.IPv6Quorum
	if len(detectors) == 0 {
		detectors, quorum = options.Detectors, cmp.Or(quorum, options.Quorum)
	}
	v6, err := newPanel(IPv6, detectors, quorum)
	if err != nil {
		return nil, fmt.Errorf("for IPv6, %w", err)
	}
	return &Detector{panels: map[Family]*panel{IPv4: v4, IPv6: v6}, resolver: net.DefaultResolver, timeout: defaultTimeout}, nil
}

// Detect returns the address that has a quorum of votes and more than any other. Otherwise its error
// says what each detector answered.
func (d *Detector) Detect(ctx context.Context, family Family) (netip.Addr, error) {
	poll, err := d.Poll(ctx, family)
	return poll.Addr, err
}
