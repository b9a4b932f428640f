package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/importer"
	"github.com/zonegate/zonegate/zones/record"
)

// bindDefaultTTL is for a record of a zone file that gives no TTL at all.
const bindDefaultTTL = 3600

// read returns the zones that could be read. One that cannot is a failure, and does not stop the others.
func (j *importJob) read(ctx context.Context) ([]*importer.Zone, error) {
	switch j.from {
	case "provider":
		return j.readProvider(ctx)
	case "octodns":
		return j.take(importer.ReadOctoDNS(j.path, importer.OctoDNSOptions{Zone: j.zone, TTL: j.ttl, IncludeAnywhere: j.includeAnywhere}))
	case "dnscontrol":
		return j.readDNSControl()
	}
	info, err := os.Stat(j.path)
	if err != nil {
		return nil, err
	}
	return j.readBIND(info.IsDir()), nil
}

func (j *importJob) collect(names []record.Name, read func(record.Name) (*importer.Zone, error)) []*importer.Zone {
	var found []*importer.Zone
	for _, name := range names {
		if zone, err := read(name); err != nil {
			j.fail(err)
		} else {
			found = append(found, zone)
		}
	}
	return found
}

func (j *importJob) readBIND(folder bool) []*importer.Zone {
	options := importer.BINDOptions{DefaultTTL: bindDefaultTTL, IncludeAnywhere: j.includeAnywhere}
	if j.ttl != nil {
		options.DefaultTTL = *j.ttl
	}
	if !folder {
		return j.collect([]record.Name{j.zone}, func(name record.Name) (*importer.Zone, error) {
			options.Zone = name
			return importer.BIND(j.path, options)
		})
	}
	found, passed, refused := importer.BINDFolder(j.path, options)
	for _, note := range passed {
		fmt.Fprintln(j.stderr, "passed over", importer.Printable(note))
	}
	for _, err := range refused {
		j.fail(err)
	}
	return slices.DeleteFunc(found, func(zone *importer.Zone) bool { return j.zone != "" && zone.Name != j.zone })
}

// take reports what a reading left out, and returns its zones.
func (j *importJob) take(reading *importer.Reading, err error) ([]*importer.Zone, error) {
	if err != nil {
		return nil, errors.New(importer.Printable(err.Error()))
	}
	for _, note := range reading.Passed {
		fmt.Fprintln(j.stderr, "passed over", importer.Printable(note))
	}
	for _, failure := range reading.Failures {
		j.fail(failure)
	}
	return reading.Zones, nil
}

// readDNSControl keeps each view of a zone with split horizons to one provider: the one that is named
// like its tag or, if one view was asked for, the one given by --provider.
func (j *importJob) readDNSControl() ([]*importer.Zone, error) {
	found, err := j.take(importer.ReadDNSControl(j.path, importer.DNSControlOptions{Zone: j.zone, Tag: j.tag, TTL: j.ttl}))
	if err != nil {
		return nil, err
	}
	var kept []*importer.Zone
	for _, zone := range found {
		known := j.estate.Zones[zone.Name]
		if zone.Horizon != "" && len(found) == 1 {
			zone.Horizon = cmp.Or(j.provider, zone.Horizon)
		}
		if zone.Horizon != "" && known != nil && !slices.Contains(known.Providers, zone.Horizon) {
			j.fail(fmt.Errorf("a view of %s is for the provider %s, but the policy gives the zone only %s; add that provider to the zone, "+
				"or import the view with --zone '%s!TAG' and its --provider", zone.Name, zone.Horizon, strings.Join(known.Providers, " and "), zone.Name))
			continue
		}
		kept = append(kept, zone)
	}
	return kept, nil
}

func (j *importJob) readProvider(ctx context.Context) ([]*importer.Zone, error) {
	if err := j.loadConfig(); err != nil {
		return nil, err
	}
	configured := slices.Sorted(maps.Keys(j.config.Providers))
	names := []record.Name{j.zone}
	if j.zone == "" {
		if j.estate.Policy == nil {
			return nil, errors.New("name the zone with --zone")
		}
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(j.estate.Zones)), func(name record.Name) bool {
			return j.provider != "" && !slices.Contains(j.estate.Zones[name].Providers, j.provider)
		})
	}
	return j.collect(names, func(name record.Name) (*importer.Zone, error) {
		setting, hosts := &zones.Setting{Name: name}, configured
		if zone := j.estate.Zones[name]; zone != nil {
			setting, hosts = zone.Setting, zone.Providers
		}
		host := j.provider
		if host == "" && len(hosts) != 1 {
			return nil, fmt.Errorf("%s: say with --provider which to read: %s", name, strings.Join(hosts, ", "))
		} else if host == "" {
			host = hosts[0]
		}
		reader := j.config.Providers[host]
		if reader == nil {
			return nil, fmt.Errorf("%s: the configuration has no provider %q, only %s", name, host, strings.Join(configured, ", "))
		}
		live, err := reader.Read(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("reading %s at %s: %w", name, host, err)
		}
		switch {
		case len(setting.Providers) == 0: // the policy is to gain the zone, and there is no other
			j.provider = host
		case len(setting.Providers) > 1 && slices.Contains(setting.Providers, host): // one horizon's records must not reach the others
			j.horizons[name] = host
		}
		// Such a resolver skips some CNAMEs unless their record names it, and the plan would then delete them.
		if reader.Limits().NeedsLocalTarget && slices.Contains(hosts, host) {
			j.horizons[name] = host
		}
		return importer.Live(setting, host, live, reconcile.Owners(j.config.Owner, setting, live)), nil
	}), nil
}
