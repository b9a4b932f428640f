package importer

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// BINDFolder reads the zone files in a folder: those named like one, and any other that has an SOA.
// It returns the zones, a note on each file that it passed over, and an error for each that it refused.
func BINDFolder(dir string, options BINDOptions) (found []*Zone, passed []string, refused []error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, []error{err}
	}
	type attempt struct {
		path   string
		reader *bindReader
		err    error
	}
	var attempts []attempt
	included := map[string]bool{}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		reader, err := readBIND(path, options)
		attempts = append(attempts, attempt{path, reader, err})
		if err == nil {
			for _, part := range reader.read[1:] {
				included[part] = true
			}
		}
	}
	sources := map[record.Name][]string{}
	for _, a := range attempts {
		resolved, _ := realPath(a.path)
		base := strings.ToLower(filepath.Base(a.path))
		named := strings.HasPrefix(base, "db.") || slices.Contains(zoneFileEndings, filepath.Ext(base)) && filepath.Ext(base) != ".txt"
		switch {
		case included[resolved]:
		case a.err != nil && (named || a.reader.soa != "" || a.reader.dialect != plainBIND):
			refused = append(refused, a.err)
		case a.err != nil:
			passed = append(passed, a.err.Error())
		case !named && a.reader.soa == "":
			passed = append(passed, a.path+": it has no SOA, and is not named like a zone file")
		default:
			name := a.reader.Zone
			sources[name] = append(sources[name], a.path)
			if len(sources[name]) == 1 {
				found = append(found, a.reader.zone())
			}
		}
	}
	found = slices.DeleteFunc(found, func(zone *Zone) bool {
		paths := sources[zone.Name]
		if len(paths) > 1 {
			refused = append(refused, fmt.Errorf("%s all hold the zone %s; import the one that counts", strings.Join(paths, ", "), zone.Name))
		}
		return len(paths) > 1
	})
	return found, passed, refused
}
