// Package wanip finds this network's public address by asking several HTTP and STUN services and
// counting their votes. It keeps no state: after an error, the caller keeps the last good value.
package wanip

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"time"
)

const defaultTimeout = 5 * time.Second

// Options configures a Detector.
type Options struct {
	// Detectors are http:// or https:// URLs that answer with the caller's address and nothing else,
	// or STUN servers as stun:host:port. There are no defaults.
	Detectors []string
	// Quorum is how many must agree. The default is more than half of them.
	Quorum int
}

// Detector asks the configured services. It is safe for concurrent use.
type Detector struct {
	sources []source
	quorum  int
	timeout time.Duration
}

// New checks the options. It does no I/O.
func New(options Options) (*Detector, error) {
	count := len(options.Detectors)
	if count == 0 {
		return nil, errors.New("no detectors are listed; give http(s) URLs or stun:host:port")
	}
	d := &Detector{quorum: options.Quorum, timeout: defaultTimeout}
	if d.quorum == 0 {
		d.quorum = count/2 + 1
	}
	var problems []error
	if d.quorum < 1 || d.quorum > count {
		problems = append(problems, fmt.Errorf("the quorum is %d; it must be from 1 to the number of detectors, %d", d.quorum, count))
	}
	seen := map[string]int{}
	for i, text := range options.Detectors {
		s, err := parseSource(text)
		if err != nil {
			problems = append(problems, fmt.Errorf("detector %d: %w", i+1, err))
			continue
		}
		if first, ok := seen[s.identity]; ok {
			problems = append(problems, fmt.Errorf("detector %d: %s is also detector %d, and would vote twice", i+1, s.label, first))
		}
		seen[s.identity] = i + 1
		d.sources = append(d.sources, s)
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return d, nil
}

// vote is one detector's address, or why it has none.
type vote struct {
	addr netip.Addr
	err  error
}

// Detect returns the address that has a quorum of votes and more than any other. Otherwise its error
// says what each detector answered.
func (d *Detector) Detect(ctx context.Context, family Family) (netip.Addr, error) {
	if family != IPv4 && family != IPv6 {
		return netip.Addr{}, fmt.Errorf("%s is not an address family", family)
	}
	timed, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	votes := make([]vote, len(d.sources))
	var asking sync.WaitGroup
	for i, s := range d.sources {
		asking.Go(func() { votes[i].addr, votes[i].err = s.ask(timed, family) })
	}
	asking.Wait()
	// The votes that were cut short might have gone to another address.
	if err := ctx.Err(); err != nil {
		return netip.Addr{}, fmt.Errorf("detecting the %s address: %w: %s", family, err, d.describe(votes))
	}

	leader, count, tied := tally(votes)
	switch {
	case count < d.quorum:
		return netip.Addr{}, fmt.Errorf("no %s address reached the quorum of %d: %s", family, d.quorum, d.describe(votes))
	case tied:
		return netip.Addr{}, fmt.Errorf("the detectors are split on the %s address: %s", family, d.describe(votes))
	}
	return leader, nil
}

func tally(votes []vote) (leader netip.Addr, count int, tied bool) {
	counts := map[netip.Addr]int{}
	for _, v := range votes {
		if v.err != nil {
			continue
		}
		counts[v.addr]++
		if n := counts[v.addr]; n > count {
			leader, count, tied = v.addr, n, false
		} else if n == count {
			tied = true
		}
	}
	return leader, count, tied
}

func (d *Detector) describe(votes []vote) string {
	said := make([]string, len(votes))
	for i, v := range votes {
		if v.err != nil {
			said[i] = fmt.Sprintf("%s: %v", d.sources[i].label, v.err)
		} else {
			said[i] = fmt.Sprintf("%s said %s", d.sources[i].label, v.addr)
		}
	}
	return strings.Join(said, "; ")
}
