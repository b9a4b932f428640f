package importer

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
)

// octoZones reads the zones that a configuration lists.
type octoZones struct {
	*octoImporter
	config *octoConfig
	// settings has each zone's entry under "zones".
	settings map[record.Name]*yaml.Node
	// sources has the YAML providers that have been read without a fault.
	sources map[string]*octoSource
}

func (im *octoImporter) readConfigured(config *octoConfig) error {
	im.configPath = config.in.path
	z := &octoZones{octoImporter: im, config: config, settings: map[record.Name]*yaml.Node{}, sources: map[string]*octoSource{}}
	if err := z.list(); err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(z.settings))
	if only := im.options.Zone; only != "" {
		if !slices.Contains(names, only) {
			return fmt.Errorf("%s lists other zones, but not %s", im.configPath, only)
		}
		names = []record.Name{only}
	}
	for _, name := range names {
		im.add(z.read(name))
	}
	im.markRead(config.in.included...)
	for _, name := range slices.Sorted(maps.Keys(z.sources)) {
		im.passOver(z.sources[name].directory, "no zone of "+im.configPath+" reads it")
	}
	return nil
}

// list fills in the settings: first of the zones that are named, and then of those that a key starting with "*" finds.
func (z *octoZones) list() error {
	c := z.config
	entries := c.entries(c.get(c.root, "zones"))
	if len(entries) == 0 {
		c.failAt(c.root, `the configuration has nothing under "zones"`)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Key.Value, "*") {
			continue
		}
		name, err := record.ParseName(entry.Key.Value)
		if err != nil {
			z.add(nil, fmt.Errorf("%s: this is not a zone's name: %w", c.in.at(entry.Key), err))
			continue
		}
		if z.settings[name] != nil {
			c.failAt(entry.Key, "the zone %s is listed twice, in two spellings; keep one", name)
		}
		z.settings[name] = entry.Value
	}
	if err := c.takeError(); err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Key.Value, "*") {
			z.discover(entry.Value)
			z.add(nil, c.takeError())
		}
	}
	return nil
}

// discover adds the zones that a dynamic entry's sources hold, unless they have settings already.
func (z *octoZones) discover(settings *yaml.Node) {
	c := z.config
	matches := z.zoneFilter(settings)
	for _, sourceName := range c.list(settings, "sources") {
		source := z.source(sourceName)
		if c.err != nil {
			return
		}
		if source == nil {
			z.add(nil, fmt.Errorf("%s: the source %s is not a YAML provider, so the zones that only it lists are not imported", c.in.at(settings), sourceName))
			continue
		}
		spellings, err := source.zones()
		c.fail(err)
		for _, spelling := range spellings {
			name, err := record.ParseName(spelling)
			switch {
			case !matches(spelling + "."):
			case err != nil:
				z.add(nil, fmt.Errorf("%s: %.80q is not a zone's name: %w", source.directory, spelling, err))
			case z.settings[name] == nil:
				z.settings[name] = settings
			}
		}
	}
}

// zoneFilter reads a dynamic entry's glob or regex. They apply to a zone's name with its last dot.
func (z *octoZones) zoneFilter(settings *yaml.Node) func(string) bool {
	c := z.config
	if glob := strings.ReplaceAll(c.text(settings, "glob"), "[!", "[^"); glob != "" {
		return func(name string) bool {
			matched, err := path.Match(glob, name)
			if err != nil {
				c.failAt(settings, "the glob cannot be read: %v", err)
			}
			return matched
		}
	}
	pattern, err := regexp.Compile(c.text(settings, "regex"))
	if err != nil {
		c.failAt(settings, "the regex cannot be read (%v); list its zones by name in a copy of this file", err)
		return func(string) bool { return false }
	}
	return pattern.MatchString
}

func (z *octoZones) source(name string) *octoSource {
	if source := z.sources[name]; source != nil {
		return source
	}
	source := z.config.source(name, z.options)
	if source != nil && z.config.err == nil {
		z.sources[name] = source
	}
	return source
}

// read returns a zone. It returns an error beside the zone if one of its sources is not a YAML provider.
func (z *octoZones) read(name record.Name) (*Zone, error) {
	c := z.config
	at := c.in.at(z.settings[name])
	filesOf, settings := z.followAlias(name)
	reader := z.newReader(name)
	reader.targets = c.list(settings, "targets")
	reader.atCloudflare = z.targetsCloudflare(reader.targets)
	reader.processors = c.processors(settings)
	sourceNames := c.list(settings, "sources")
	if len(sourceNames) == 0 {
		c.failAt(z.settings[name], "%s has no sources", name)
	}
	var foreign []string
	for _, sourceName := range sourceNames {
		source := z.source(sourceName)
		if c.err != nil {
			break
		}
		if source == nil {
			foreign = append(foreign, sourceName)
			continue
		}
		files, err := source.files(filesOf)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", at, name, err)
		}
		if err := reader.readFiles(source, files); err != nil {
			return nil, err
		}
	}
	if err := c.takeError(); err != nil {
		return nil, err
	}
	zone := reader.finish()
	if len(foreign) == 0 {
		return zone, nil
	}
	lack := fmt.Sprintf("the records of %s from %s are not imported, as only YAML providers are read; --from provider imports the zone as it is served",
		name, strings.Join(foreign, " and "))
	if len(foreign) == len(sourceNames) {
		return nil, fmt.Errorf("%s: %s", at, lack)
	}
	zone.addComment(lack)
	return zone, fmt.Errorf("%s: %s", at, lack)
}

// followAlias returns the zone whose files and settings a zone uses: its own, or those of the zone that it is an alias of.
func (z *octoZones) followAlias(name record.Name) (record.Name, *yaml.Node) {
	c, settings := z.config, z.settings[name]
	alias := c.text(settings, "alias")
	if alias == "" {
		return name, settings
	}
	original, err := record.ParseName(alias)
	switch {
	case err != nil || z.settings[original] == nil:
		c.failAt(settings, "%s is an alias of a zone that the configuration does not list", name)
	case c.text(z.settings[original], "alias") != "":
		c.failAt(settings, "%s is an alias of an alias, which octoDNS refuses too", name)
	}
	return original, z.settings[original]
}

// targetsCloudflare reports whether octoDNS sets Cloudflare's proxy for a zone. With "cdn" it leaves the proxy alone.
func (z *octoZones) targetsCloudflare(targets []string) bool {
	return slices.ContainsFunc(targets, func(target string) bool {
		settings, class := z.config.definition("providers", target)
		return class == "CloudflareProvider" && !z.config.flag(settings, "cdn", false)
	})
}
