package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// In an outage the working tree may be missing or old, so it is only a hint to where a name is. Every configured provider is
// asked, each by itself, so that one which is down delays no other:
//
//   - The zone is that of --zone, or else the policy's, or else the longest that the provider has.
//   - A provider that --provider or the policy names must take the pin. Any other is passed over with a warning if it fails.
//   - A provider that the policy does not name for the zone is used only if Zonegate has written marks there.

// pinPlace holds the flags that say where a name is.
type pinPlace struct {
	zone      record.Name
	providers []string
}

func (p *pinPlace) addFlags(flags *pflag.FlagSet) {
	flags.Var(nameFlag{name: &p.zone}, "zone", "the name's `ZONE` (default: the policy's, or else the longest that each provider has)")
	flags.StringArrayVar(&p.providers, "provider", nil, "only this `PROVIDER`; give it once for each")
}

// pinSite is a name at one provider, with a listing of its zone.
type pinSite struct {
	reconcile.Target
	name     record.Name
	provider provider.Provider
	live     []record.Set
	// setting is nil unless the working tree's policy has the zone.
	setting *zones.Setting
	// say writes a line to stderr.
	say func(format string, args ...any)
}

func (s pinSite) result(state pinState) pinResult {
	return pinResult{Name: s.name, Zone: s.Zone, Provider: s.Provider, State: state}
}

// pinSearch is what is known of a name's place before any provider is asked.
type pinSearch struct {
	name record.Name
	// zone is "" if it is not known, and setting is nil unless the working tree's policy has that zone.
	zone    record.Name
	setting *zones.Setting
	// zoneIsGiven is true for --zone, which alone can choose a delegation over the apex of its child.
	zoneIsGiven bool
	// asked lists the providers to ask, and required those that must have the zone.
	asked, required []string
}

var errHoldsNoPins = errors.New("it has no TXT records, so it can hold no pin; a controller undoes any change there")

func (a *app) searchFor(place pinPlace, text string) (pinSearch, error) {
	name, err := record.ParseName(text)
	if err != nil {
		return pinSearch{}, err
	}
	if err := a.loadConfig(); err != nil {
		return pinSearch{}, err
	}
	search := pinSearch{name: name, zone: place.zone, zoneIsGiven: place.zone != "", asked: slices.Sorted(maps.Keys(a.config.Providers))}
	if search.zone != "" && !name.Within(search.zone) {
		return search, fmt.Errorf("%s is not in the zone %s; write the name in full", name, search.zone)
	}
	// A working tree that is missing or broken is no obstacle.
	if estate, err := a.loadEstate(); err == nil && estate.Policy != nil {
		if search.zone == "" {
			search.zone, _ = estate.Policy.ZoneOf(name)
		}
		if zone := estate.Zones[search.zone]; zone != nil {
			search.setting, search.required = zone.Setting, zone.Providers
		}
	}
	if len(place.providers) > 0 {
		search.asked, search.required = nil, place.providers
	}
	search.asked = slices.Compact(slices.Sorted(slices.Values(slices.Concat(search.asked, search.required))))
	return search, nil
}

// atEachProvider does the work of pin or unpin wherever the name is, and prints the results.
func (a *app) atEachProvider(ctx context.Context, place pinPlace, name string, work func(context.Context, pinSite) (pinResult, error)) error {
	search, err := a.searchFor(place, name)
	if err != nil {
		return err
	}
	// mu guards stderr, results and failed.
	var mu sync.Mutex
	results, failed := []pinResult{}, false
	say := func(format string, args ...any) {
		mu.Lock()
		defer mu.Unlock()
		a.warnf(format, args...)
	}
	var group sync.WaitGroup
	for _, providerName := range search.asked {
		group.Go(func() {
			site, err := search.at(ctx, providerName, a.config.Providers[providerName])
			if err != nil && (errors.Is(err, errHoldsNoPins) || !slices.Contains(search.required, providerName)) {
				say("%s is passed over: %v", providerName, err)
				return
			}
			var result pinResult
			if err == nil {
				site.say = say
				result, err = work(ctx, site)
			}
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failed = true
				a.warnf("%s at %s: %v", search.name, providerName, err)
				return
			}
			results = append(results, result)
		})
	}
	group.Wait()

	slices.SortFunc(results, func(a, b pinResult) int { return strings.Compare(a.Provider, b.Provider) })
	switch err := a.writePinResults(results); {
	case err != nil:
		return err
	case failed:
		return exitError
	case len(results) == 0:
		return fmt.Errorf("no provider that can hold a pin was found to have %s; write the name in full, or give --zone and --provider", search.name)
	}
	return nil
}

// at finds and lists the name's zone at one provider.
func (s pinSearch) at(ctx context.Context, providerName string, p provider.Provider) (pinSite, error) {
	if p == nil {
		return pinSite{}, errors.New("the configuration has no such provider")
	}
	if limits := p.Limits(); limits.LacksMarks() {
		return pinSite{}, errHoldsNoPins
	}
	zone, live, err := s.list(ctx, p, slices.Contains(s.required, providerName))
	if err != nil {
		return pinSite{}, err
	}
	marks := zones.MarkLabel + "." + zone
	if s.name.Within(marks) {
		return pinSite{}, fmt.Errorf("%s is kept for ownership marks and pins", marks)
	}
	for _, set := range live {
		if set.Type == record.NS && set.Name != zone && s.name.Within(set.Name) && (s.name != set.Name || !s.zoneIsGiven) {
			return pinSite{}, fmt.Errorf("%s delegates %s, so the name is not served from there; give its zone with --zone", zone, set.Name)
		}
	}
	hasMarks := slices.ContainsFunc(live, func(set record.Set) bool { return set.Name.Within(marks) })
	if s.setting != nil && !slices.Contains(s.required, providerName) && !hasMarks {
		return pinSite{}, fmt.Errorf("it has %s, but the policy in the working tree does not publish that there; if it is old, give --provider", zone)
	}
	return pinSite{Target: reconcile.Target{Zone: zone, Provider: providerName}, name: s.name, provider: p, live: live, setting: s.setting}, nil
}

// list returns the name's zone and its sets. Some providers list any name as an empty zone, so an empty one counts only
// if both it and the provider were named.
func (s pinSearch) list(ctx context.Context, p provider.Provider, required bool) (record.Name, []record.Set, error) {
	if s.zone != "" {
		live, err := p.Read(ctx, s.zone)
		if err == nil && len(live) == 0 && !required {
			err = fmt.Errorf("it has no records in %s", s.zone)
		}
		return s.zone, live, err
	}
	if p.Limits().ListsChildZones {
		return "", nil, errors.New("it cannot tell which zone a name is in; give --zone")
	}
	failure := errors.New("it lists nothing")
	for zone := s.name; zone != ""; zone = zone.Parent() {
		if zone.IsWildcard() {
			continue
		}
		live, err := p.Read(ctx, zone)
		if err == nil && len(live) > 0 {
			return zone, live, nil
		}
		// The error for a top-level name says the least.
		if err != nil && zone.Parent() != "" {
			failure = err
		}
	}
	return "", nil, fmt.Errorf("no zone with %s could be read there: %w", s.name, failure)
}
