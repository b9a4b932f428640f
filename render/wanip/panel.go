package wanip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
)

// A panel is the detectors that are asked for one family. Many services have only IPv4 or only IPv6, so the default quorum
// is a majority of those that can serve the family. The others abstain. A detector abstains only on evidence that it belongs
// to the other family (see source.ask), and never once it has served this one. A failure is no evidence: a detector that is
// down counts, or abstains, as it did before. So an outage does not change the quorum.
//
// For example, a and b have only IPv4, and c and d only IPv6. For IPv6, a and b abstain, and c and d must agree.
// If d is down, c is one vote of two, and there is no result.
type panel struct {
	family  Family
	members []*member
	// quorum is zero for the default.
	quorum int
}

type member struct {
	source
	// hasServed is true once it has given an address of the panel's family, and seemsOther once it has shown itself to be of the other.
	hasServed, seemsOther atomic.Bool
}

func (m *member) vote(ctx context.Context, resolver *net.Resolver, family Family) vote {
	addr, err := m.ask(ctx, resolver, family)
	if err == nil {
		m.hasServed.Store(true)
	}
	if _, ok := errors.AsType[otherFamilyError](err); ok {
		m.seemsOther.Store(true)
	}
	return vote{label: m.label, addr: addr, err: err, abstains: m.seemsOther.Load() && !m.hasServed.Load()}
}

func newPanel(family Family, detectors []string, quorum int) (*panel, error) {
	p := &panel{family: family, quorum: quorum}
	var problems []error
	if quorum < 0 || quorum > len(detectors) {
		problems = append(problems, fmt.Errorf("the quorum is %d; it must be from 1 to the number of detectors, %d", quorum, len(detectors)))
	}
	seen := map[string]int{}
	for i, text := range detectors {
		s, err := parseSource(text)
		if err != nil {
			problems = append(problems, fmt.Errorf("detector %d: %w", i+1, err))
			continue
		}
		if first, ok := seen[s.identity]; ok {
			problems = append(problems, fmt.Errorf("detector %d: %s is also detector %d, and would vote twice", i+1, s.label, first))
		}
		seen[s.identity] = i + 1
		p.members = append(p.members, &member{source: s})
	}
	return p, errors.Join(problems...)
}

// vote is one detector's address, or why it has none.
type vote struct {
	label    string
	addr     netip.Addr
	err      error
	abstains bool
}

func (p *panel) poll(ctx context.Context, resolver *net.Resolver) []vote {
	votes := make([]vote, len(p.members))
	var asking sync.WaitGroup
	for i, m := range p.members {
		asking.Go(func() { votes[i] = m.vote(ctx, resolver, p.family) })
	}
	asking.Wait()
	return votes
}

// count returns how many detectors did not abstain, and how many must agree.
func (p *panel) count(votes []vote) (voters, quorum int) {
	for _, v := range votes {
		if !v.abstains {
			voters++
		}
	}
	return voters, cmp.Or(p.quorum, voters/2+1)
}

func (p *panel) decide(votes []vote) (netip.Addr, error) {
	voters, quorum := p.count(votes)
	leader, count, tied := tally(votes)
	switch {
	case voters == 0:
		return netip.Addr{}, fmt.Errorf("none of the detectors serves %s; add some that do: %s", p.family, describe(votes))
	case voters < quorum:
		return netip.Addr{}, fmt.Errorf("the quorum is %d, but only %d of the detectors can serve %s; add some, or lower the quorum: %s",
			quorum, voters, p.family, describe(votes))
	case count < quorum:
		return netip.Addr{}, fmt.Errorf("no %s address reached the quorum of %d: %s", p.family, quorum, describe(votes))
	case tied:
		return netip.Addr{}, fmt.Errorf("the detectors are split on the %s address: %s", p.family, describe(votes))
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

func describe(votes []vote) string {
	said := make([]string, len(votes))
	for i, v := range votes {
		if v.err != nil {
			said[i] = fmt.Sprintf("%s: %v", v.label, v.err)
		} else {
			said[i] = fmt.Sprintf("%s said %s", v.label, v.addr)
		}
	}
	return strings.Join(said, "; ")
}
