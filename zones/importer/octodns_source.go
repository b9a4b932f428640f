package importer

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"github.com/zonegate/zonegate/zones/record"
)

// octoDefaultTTL is the TTL of a record that has none, if its provider has no default_ttl.
const octoDefaultTTL = 3600

// octoSource is one of octoDNS's YAML providers: where a zone's files are, and how they are read.
type octoSource struct {
	directory string
	// splitExtension follows the zone's name in the name of a split folder. It is "" if there are no such folders.
	splitExtension string
	// sharedFile has records for every zone.
	sharedFile string
	// zoneFiles is true if a zone may have a file of its own, such as example.com.yaml.
	zoneFiles  bool
	defaultTTL uint32
	// bareSemicolons is true if text spells a semicolon as ";" and not as "\;".
	bareSemicolons bool
	// replaces is true if a record takes the place of an earlier one of its name and type.
	replaces bool
	// optional is true if a zone need not have a file.
	optional bool
}

// source reads a provider's settings. It returns nil for a provider that is not a YAML one.
// split_catchall is not among them, as it only decides which file a record is written to.
func (c *octoConfig) source(name string, options OctoDNSOptions) *octoSource {
	settings, class := c.definition("providers", name)
	if class != "YamlProvider" && class != "SplitYamlProvider" {
		return nil
	}
	source := &octoSource{
		directory:      c.text(settings, "directory"),
		splitExtension: c.text(settings, "split_extension"),
		sharedFile:     c.text(settings, "shared_filename"),
		zoneFiles:      !c.flag(settings, "disable_zonefile", false),
		bareSemicolons: !c.flag(settings, "escaped_semicolons", true),
		replaces:       c.flag(settings, "populate_should_replace", false),
		optional:       c.flag(settings, "ignore_missing_zones", false),
	}
	if class == "SplitYamlProvider" {
		source.splitExtension = cmp.Or(c.text(settings, "extension"), ".")
		source.zoneFiles = false
	}
	if options.TTL != nil {
		source.defaultTTL = *options.TTL
	} else {
		source.defaultTTL = c.seconds(settings, "default_ttl", octoDefaultTTL)
	}
	if source.directory == "" {
		c.failAt(settings, "the provider %s has no directory", name)
	}
	if c.err != nil {
		return source
	}
	if err := source.locate(filepath.Dir(c.in.path)); err != nil {
		c.failAt(settings, "the provider %s: %v", name, err)
	}
	return source
}

// locate makes the directory one that can be opened from here. octoDNS takes it from the folder
// in which it runs, which no file records. People run it in the configuration's folder or the one above.
func (s *octoSource) locate(configFolder string) error {
	candidates := []string{s.directory}
	if !filepath.IsAbs(s.directory) {
		candidates = []string{filepath.Join(configFolder, s.directory), filepath.Join(configFolder, "..", s.directory), filepath.Clean(s.directory)}
	}
	var existing, filled []string
	for _, folder := range candidates {
		seen := slices.ContainsFunc(existing, func(other string) bool { return resolvedPath(other) == resolvedPath(folder) })
		if seen || !isFolder(folder) {
			continue
		}
		existing = append(existing, folder)
		trial := *s
		trial.directory = folder
		if zones, _ := trial.zones(); len(zones) > 0 || s.sharedFile != "" && isFile(filepath.Join(folder, s.sharedFile)) {
			filled = append(filled, folder)
		}
	}
	// The working folder settles a doubt only if the configuration is in it, as it is where octoDNS runs.
	fromHere := pathWithin(resolvedPath(configFolder), resolvedPath(".")) &&
		slices.ContainsFunc(filled, func(folder string) bool { return resolvedPath(folder) == resolvedPath(s.directory) })
	switch {
	case len(existing) == 0:
		return fmt.Errorf("its directory %s is not found from here, from the configuration's folder or from the one above; run import where you run octoDNS", s.directory)
	case len(filled) == 0:
		s.directory = existing[0]
	case len(filled) == 1:
		s.directory = filled[0]
	case !fromHere:
		return fmt.Errorf("its directory may be %s; run import where you run octoDNS", strings.Join(filled, " or "))
	}
	return nil
}

// zones lists the names of the zones that have a file or a split folder, as those spell them.
func (s *octoSource) zones() ([]string, error) {
	entries, err := os.ReadDir(s.directory)
	var names []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(s.directory, entry.Name())
		if name, ok := strings.CutSuffix(entry.Name(), s.splitExtension); ok && s.splitExtension != "" && isFolder(path) {
			names = append(names, name)
		}
		if name, ok := strings.CutSuffix(entry.Name(), ".yaml"); ok && s.zoneFiles && strings.Contains(name, ".") && isFile(path) {
			names = append(names, name)
		}
	}
	return names, err
}

// files lists a zone's files in the order in which octoDNS reads them, which decides what replaces what.
func (s *octoSource) files(zone record.Name) ([]string, error) {
	var files, sought []string
	if s.splitExtension != "" {
		folder, err := s.find(zone, s.splitExtension, isFolder)
		if err != nil {
			return nil, err
		}
		if folder != "" {
			if files, err = octoFolder(folder); err != nil {
				return nil, err
			}
		}
		files = slices.DeleteFunc(files, func(file string) bool { return filepath.Ext(file) != ".yaml" })
		sought = append(sought, string(zone)+s.splitExtension+"/*.yaml")
	}
	if s.zoneFiles {
		file, err := s.find(zone, ".yaml", isFile)
		if err != nil {
			return nil, err
		}
		if file != "" {
			files = append(files, file)
		}
		sought = append(sought, string(zone)+".yaml")
	}
	if s.sharedFile != "" {
		files = append(files, filepath.Join(s.directory, s.sharedFile))
	}
	if len(files) == 0 && !s.optional {
		return nil, fmt.Errorf("%s has no %s", s.directory, cmp.Or(strings.Join(sought, " and no "), "file that the provider is set to read"))
	}
	slices.Sort(files)
	return files, nil
}

// find returns the zone's file or folder, which may be named in Unicode or in Punycode, or "".
func (s *octoSource) find(zone record.Name, suffix string, exists func(string) bool) (string, error) {
	spellings := []string{string(zone)}
	if unicode, err := idna.ToUnicode(string(zone)); err == nil && unicode != string(zone) {
		spellings = append(spellings, unicode)
	}
	found := ""
	for _, spelling := range spellings {
		path := filepath.Join(s.directory, spelling+suffix)
		switch {
		case !exists(path):
		case found != "":
			return "", fmt.Errorf("%s and %s are for one zone, which octoDNS refuses too; join them", found, path)
		default:
			found = path
		}
	}
	return found, nil
}
