package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/importer"
	"github.com/zonegate/zonegate/zones/record"
)

// read returns the zones that could be read. One that cannot is a failure, and does not stop the others.
func (j *importJob) read(ctx context.Context) ([]*importer.Zone, error) {
	if j.from == "provider" {
		return j.readProvider(ctx)
	}
	info, err := os.Stat(j.path)
	switch {
	case err != nil:
		return nil, err
	case j.from == "bind":
		return j.readBIND(info.IsDir()), nil
	}
	return j.readOctoDNS(info.IsDir())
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
	options := importer.BINDOptions{DefaultTTL: j.ttl, IncludeAnywhere: j.includeAnywhere}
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

// readOctoDNS takes a zone's file, a zone's split folder, or a folder of zones.
func (j *importJob) readOctoDNS(folder bool) ([]*importer.Zone, error) {
	beside, besideErr := importer.OctoDNSZones(filepath.Dir(filepath.Clean(j.path)))
	var own record.Name
	for name, paths := range beside {
		if slices.ContainsFunc(paths, func(path string) bool { return filepath.Base(path) == filepath.Base(j.path) }) {
			own = name
		}
	}
	sources := map[record.Name][]string{}
	if folder {
		var err error
		if sources, err = importer.OctoDNSZones(j.path); err != nil && own == "" {
			return nil, err
		}
	}
	// A split folder's files are named for records, which may look like zones.
	split := own != "" && sources[j.zone] == nil && (len(sources) == 0 || strings.HasSuffix(filepath.Clean(j.path), ".") || filepath.Ext(filepath.Clean(j.path)) == ".zone")
	switch {
	case j.zone != "" && sources[j.zone] != nil:
		sources = map[record.Name][]string{j.zone: sources[j.zone]}
	case j.zone != "" && len(sources) > 0 && own != j.zone && !split:
		return nil, fmt.Errorf("%s holds other zones, but not %s", j.path, j.zone)
	case j.zone != "":
		sources = map[record.Name][]string{j.zone: {j.path}}
	case split:
		sources = map[record.Name][]string{own: {j.path}}
	case !folder:
		return nil, errors.Join(fmt.Errorf("the name of %s does not say which zone it is; add --zone", j.path), besideErr)
	}
	return j.collect(slices.Sorted(maps.Keys(sources)), func(name record.Name) (*importer.Zone, error) {
		whole := &importer.Zone{Name: name}
		for _, path := range sources[name] {
			zone, err := importer.OctoDNS(path, name, j.ttl)
			if err != nil {
				return nil, err
			}
			whole.Entries, whole.Skipped = append(whole.Entries, zone.Entries...), append(whole.Skipped, zone.Skipped...)
			whole.Notes, whole.Comment = append(whole.Notes, zone.Notes...), strings.TrimSpace(whole.Comment+"\n"+zone.Comment)
		}
		return whole, nil
	}), nil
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
		return importer.Live(setting, host, live, reconcile.Owners(j.config.Owner, setting, live)), nil
	}), nil
}
