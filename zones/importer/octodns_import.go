package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// Reading is what was found in a source of several zones.
type Reading struct {
	Zones []*Zone
	// Failures tell of the zones, or parts of zones, that could not be read. They do not stop the others.
	Failures []error
	// Passed names each file that was not taken, with the reason.
	Passed []string
}

// add takes the outcome of reading one zone. Either part may be nil.
func (r *Reading) add(zone *Zone, err error) {
	if zone != nil {
		r.Zones = append(r.Zones, zone)
	}
	// A fault in what zones share is met once for each of them.
	if err != nil && !slices.ContainsFunc(r.Failures, func(known error) bool { return known.Error() == err.Error() }) {
		r.Failures = append(r.Failures, err)
	}
}

// OctoDNSOptions say how to read octoDNS's files.
type OctoDNSOptions struct {
	// Zone is the only zone to read, or "" for all.
	Zone record.Name
	// TTL, if not nil, is for the records that give none, whatever the configuration's default_ttl.
	TTL *uint32
	// IncludeAnywhere lets !include read outside the folders that are being imported.
	IncludeAnywhere bool
}

// octoImporter is one run of ReadOctoDNS.
type octoImporter struct {
	Reading
	options OctoDNSOptions
	// folder is the one that the user named, or that holds the file that the user named.
	folder string
	// configPath is "" if there is no configuration.
	configPath string
	// accounted has the real paths of the files that were read, refused or passed over.
	accounted map[string]bool
}

// ReadOctoDNS reads what path holds: a configuration, a folder with one, or else a zone's file,
// a zone's split folder or a folder of zones.
func ReadOctoDNS(path string, options OctoDNSOptions) (*Reading, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	im := &octoImporter{options: options, folder: path, accounted: map[string]bool{}}
	var config *octoConfig
	if info.IsDir() {
		config, err = im.findConfig()
	} else {
		im.folder = filepath.Dir(path)
		config, err = im.loadConfig(path)
	}
	switch {
	case err != nil:
	case config != nil:
		err = im.readConfigured(config)
	default:
		err = im.readByName(filepath.Clean(path), info.IsDir())
	}
	return &im.Reading, err
}

func (im *octoImporter) loadConfig(path string) (*octoConfig, error) {
	return loadOctoConfig(path, []string{im.folder}, im.options.IncludeAnywhere)
}

// findConfig returns the one configuration in the folder or in its subfolder "config", or nil if there is none.
func (im *octoImporter) findConfig() (*octoConfig, error) {
	var found *octoConfig
	for _, path := range slices.Concat(octoYAMLIn(im.folder), octoYAMLIn(filepath.Join(im.folder, "config"))) {
		config, err := im.loadConfig(path)
		switch {
		case err != nil:
			return nil, err
		case config == nil || config.get(config.root, "zones") == nil && config.err == nil:
			// A file with providers and no zones is a part that a configuration includes.
		case found != nil:
			return nil, fmt.Errorf("%s and %s are both octoDNS configurations; name the one to import", found.in.path, path)
		default:
			found = config
		}
	}
	return found, nil
}

// octoYAMLIn lists the YAML files of a folder that need not exist.
func octoYAMLIn(folder string) []string {
	files, _ := octoFolder(folder)
	return slices.DeleteFunc(files, func(file string) bool { return !isFile(file) })
}

// readByName reads files that have no configuration, so that their names must say which zones they are.
func (im *octoImporter) readByName(path string, folder bool) error {
	paths, err := im.zonePaths(path, folder)
	if err != nil {
		return err
	}
	source := &octoSource{directory: im.folder, defaultTTL: octoDefaultTTL}
	if im.options.TTL != nil {
		source.defaultTTL = *im.options.TTL
	}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		im.add(im.readPaths(name, source, paths[name]))
	}
	if unread := filepath.Join(path, "config.yaml"); folder && isFile(unread) && !im.accounted[resolvedPath(unread)] {
		im.markRead(unread)
		im.Passed = append(im.Passed, unread+`: it lacks "providers" or "zones", so it is not taken for the configuration`)
	}
	if folder {
		im.passOver(path, "its name and place do not make it a part of an imported zone")
	}
	// The user may have named a part of what a configuration describes.
	nearby := octoYAMLIn(filepath.Join(im.folder, ".."))
	if !folder {
		nearby = append(nearby, octoYAMLIn(im.folder)...)
	}
	for _, file := range nearby {
		if config, _ := im.loadConfig(file); config != nil && config.get(config.root, "zones") != nil {
			im.Passed = append(im.Passed, file+": if this is the configuration of these zones, name it as PATH to use its default_ttl, sources and processors")
		}
	}
	return nil
}

func (im *octoImporter) readPaths(name record.Name, source *octoSource, paths []string) (*Zone, error) {
	var files []string
	for _, path := range paths {
		more, err := octoFiles(path)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	reader := im.newReader(name)
	if err := reader.readFiles(source, files); err != nil {
		return nil, err
	}
	// Without a configuration, one proxied record is the sign that the zone is at Cloudflare.
	reader.atCloudflare = slices.ContainsFunc(reader.records, func(rec *octoRecord) bool { return rec.IsProxied() })
	return reader.finish(), nil
}

// zonePaths returns the files and split folders of each zone that is to be read.
func (im *octoImporter) zonePaths(path string, folder bool) (map[record.Name][]string, error) {
	only, base := im.options.Zone, filepath.Base(path)
	// own is the zone that the path's own name stands for.
	var own record.Name
	beside, besideErr := OctoDNSZones(filepath.Dir(path))
	for name, paths := range beside {
		if slices.ContainsFunc(paths, func(other string) bool { return filepath.Base(other) == base }) {
			own = name
		}
	}
	var inside map[record.Name][]string
	if folder {
		var err error
		if inside, err = OctoDNSZones(path); err != nil && own == "" {
			return nil, err
		}
	}
	// A split folder's files are named for records, which may look like zones. So a folder that is
	// named for a zone, with an extension, is that zone's whatever it holds.
	splitOf := func(zone record.Name) bool {
		return zone != "" && strings.HasPrefix(strings.ToLower(base), string(zone)+".")
	}
	switch {
	case only != "" && (len(inside) == 0 || splitOf(only) || own == only && inside[only] == nil):
		return map[record.Name][]string{only: {path}}, nil
	case only != "" && inside[only] != nil:
		return map[record.Name][]string{only: inside[only]}, nil
	case only != "" && splitOf(own):
		return map[record.Name][]string{only: {path}}, nil
	case only != "":
		return nil, fmt.Errorf("%s holds other zones, but not %s", path, only)
	case own != "" && (len(inside) == 0 || splitOf(own) || strings.HasSuffix(base, ".")):
		return map[record.Name][]string{own: {path}}, nil
	case !folder:
		return nil, errors.Join(fmt.Errorf("the name of %s does not say which zone it is; add --zone", path), besideErr)
	}
	return inside, nil
}

func (im *octoImporter) markRead(paths ...string) {
	for _, path := range paths {
		im.accounted[resolvedPath(path)] = true
	}
}

// passOver names the files in and below a folder that hold records and were not read, so that none
// is lost in silence. If one zone was asked for, it names those that have the zone's name in their path.
func (im *octoImporter) passOver(folder, reason string) {
	_ = fs.WalkDir(os.DirFS(folder), ".", func(relative string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, relative)
		switch {
		case err != nil:
			im.Passed = append(im.Passed, fmt.Sprintf("%s: %v", path, err))
		case entry.IsDir() && relative != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !octoIsYAML(entry.Name()) || !isFile(path) || im.accounted[resolvedPath(path)]:
		case strings.Contains(path, string(im.options.Zone)) && octoMayHoldRecords(path):
			im.markRead(path)
			im.Passed = append(im.Passed, path+": "+reason)
		}
		return nil
	})
}
