package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/render/wanip"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// need says how much the zone files depend on the WAN address of one family.
type need int

const (
	unneeded need = iota
	// needUnknown means that there are no usable files to tell.
	needUnknown
	// mayBeNeeded means that an object's annotation could ask for the address.
	mayBeNeeded
	needed
)

func (e *exam) checkWAN(ctx context.Context, family wanip.Family) []Line {
	about := Topic{Check: WAN, Subject: family.String()}
	if e.HasWANIP {
		return []Line{about.skipped("--wan-ip takes the place of the detectors")}
	}
	poll, err := wanip.Poll{}, wanip.ErrNoDetectors
	if e.Config.WAN != nil {
		poll, err = within(ctx, e.Timeout, func(ctx context.Context) (wanip.Poll, error) { return e.Config.WAN.Detector.Poll(ctx, family) })
	}
	key := "wan.detectors"
	if family == wanip.IPv6 {
		key = "wan.ipv6.detectors or wan.detectors"
	}

	need, hasDetectors := e.files().needOf(family), !errors.Is(err, wanip.ErrNoDetectors)
	fix := fmt.Sprintf("Check that this machine reaches the internet over %s, and replace the detectors under %s that fail or disagree.", family, key)
	switch {
	case err == nil:
		return []Line{pollLine(about, poll)}
	case !hasDetectors && need == needed:
		return []Line{about.line(e.unsourced(), "records follow the WAN %s address, but the configuration has no detectors for it", family).
			fix("List some under %s. Until then, those records are pending.", key)}
	case !hasDetectors:
		return nil
	case need == needed:
		return []Line{about.failed("%v", err).fix("%s", fix)}
	case need == needUnknown && family == wanip.IPv6:
		// Many sites have no IPv6, so that alone is no cause for a warning.
		return []Line{about.skipped("the detectors found no address, and only a usable policy would show whether one is needed")}
	case need != unneeded:
		return []Line{about.warning("%v", err).fix("%s That matters only if a record follows the address.", fix)}
	}
	return []Line{about.skipped("the detectors found no address, and no record follows it")}
}

// pollLine describes a poll in which an address won.
func pollLine(about Topic, poll wanip.Poll) Line {
	agreeing := 0
	var dissent []string
	for _, vote := range poll.Votes {
		switch {
		case vote.Abstains:
		case vote.Err != nil:
			dissent = append(dissent, fmt.Sprintf("%s: %v", vote.Detector, vote.Err))
		case vote.Addr != poll.Addr:
			dissent = append(dissent, fmt.Sprintf("%s said %s", vote.Detector, vote.Addr))
		default:
			agreeing++
		}
	}
	tally := fmt.Sprintf("%s, from %d of %s with a quorum of %d", poll.Addr, agreeing, count(agreeing+len(dissent), "detector"), poll.Quorum)
	if len(dissent) == 0 {
		return about.ok("%s", tally)
	}
	return about.warning("%s; %s", tally, strings.Join(dissent, "; ")).fix("If that lasts, replace the detectors that fail or disagree, before the quorum is lost.")
}

func (f files) needOf(family wanip.Family) need {
	switch {
	case f.estate == nil:
		return needUnknown
	case family == wanip.IPv6 && f.needs.WAN6:
		return needed
	case family == wanip.IPv6 || !f.needs.WAN4:
		return unneeded
	}
	// Needs.WAN4 is also true for any discovery rule, so the files are searched for something that names the address.
	for _, zone := range f.estate.Zones {
		if followsWAN4(zone) {
			return needed
		}
	}
	return mayBeNeeded
}

func followsWAN4(zone *zones.Zone) bool {
	isEnabled := func(team string) bool { return zone.Members[team].Strategy != zones.Disabled }
	isWAN := func(source zones.Source) bool { return source.WAN }
	for _, rec := range zone.Records {
		if isEnabled(rec.Team) && rec.Type != record.AAAA && slices.ContainsFunc(rec.From.Members(), isWAN) {
			return true
		}
	}
	for _, rule := range zone.Rules {
		if isEnabled(rule.Team) && rule.Target != nil && rule.Target.WAN {
			return true
		}
	}
	return false
}
