package importer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
)

// OctoDNS reads a zone from an octoDNS file, or from every YAML file of a split folder. A record that
// cannot be expressed is Skipped; a file that is not a zone file is an error. ReadOctoDNS also takes a configuration.
func OctoDNS(path string, zone record.Name, defaultTTL uint32) (*Zone, error) {
	im := &octoImporter{folder: filepath.Dir(filepath.Clean(path)), accounted: map[string]bool{}}
	return im.readPaths(zone, &octoSource{directory: im.folder, defaultTTL: defaultTTL}, []string{path})
}

// octoReader gathers one zone from its files. A later file can replace a record, so nothing is
// imported or skipped until finish.
type octoReader struct {
	im   *octoImporter
	zone *Zone
	// targets are the providers to which octoDNS writes the zone, if that is known.
	targets []string
	// atCloudflare is true if octoDNS turns Cloudflare's proxy off for a record that does not ask for it.
	atCloudflare bool
	processors   []octoProcessor

	// records has every record of the files, and inForce those that octoDNS would keep.
	records []*octoRecord
	inForce map[record.Key]*octoRecord
}

func (im *octoImporter) newReader(zone record.Name) *octoReader {
	return &octoReader{im: im, zone: &Zone{Name: zone}, inForce: map[record.Key]*octoRecord{}}
}

func (r *octoReader) readFiles(source *octoSource, paths []string) error {
	r.im.markRead(paths...)
	for _, path := range paths {
		if err := r.readFile(source, path); err != nil {
			return err
		}
	}
	return nil
}

func (r *octoReader) readFile(source *octoSource, path string) error {
	in := &octoIncluder{
		path:     path,
		folders:  []string{r.im.folder, source.directory},
		anywhere: r.im.options.IncludeAnywhere,
		config:   r.im.configPath,
		parse:    octoParse,
	}
	root, err := octoLoadZoneFile(in)
	r.im.markRead(in.included...)
	if err != nil {
		return err
	}
	if root == nil {
		r.zone.Notes = append(r.zone.Notes, record.Warnf(record.CodeInvalid, record.Position{File: path, Line: 1}, "the file holds no records"))
		return nil
	}
	names := octoFlatten(root, octoResolve)
	last := map[string]int{}
	for i, name := range names {
		last[name.Key.Value] = i
	}
	for i, name := range names {
		for _, rec := range r.recordsOf(name.Key, name.Value, in) {
			rec.source = source
			rec.fault = rec.parse()
			r.records = append(r.records, rec)
			if winner := last[name.Key.Value]; winner != i {
				rec.fault = fmt.Errorf("the name is repeated at %s, and octoDNS reads only the last", lineOrPosition(in.at(names[winner].Key), rec.At))
				continue
			}
			r.putInForce(rec)
		}
	}
	return nil
}

// lineOrPosition spells a position for a message about another one.
func lineOrPosition(at, from record.Position) string {
	if at.File == from.File {
		return fmt.Sprint("line ", at.Line)
	}
	return at.String()
}

// recordsOf returns the records of one name, with their positions and comments, yet to be parsed.
func (r *octoReader) recordsOf(key, value *yaml.Node, in *octoIncluder) []*octoRecord {
	var records []*octoRecord
	for i, item := range octoItems(value) {
		rec := &octoRecord{zone: r.zone.Name, key: key, node: item}
		rec.At = in.at(key)
		if value.Kind == yaml.SequenceNode {
			rec.At = in.at(item)
		}
		var comments []string
		if i == 0 {
			comments = octoComments(key, false)
		}
		if item != value && i == 0 {
			comments = append(comments, octoComments(value, false)...)
		}
		rec.Comment = strings.Join(append(comments, octoComments(item, true)...), "\n")
		records = append(records, rec)
	}
	return records
}

// putInForce settles which of two records of one name and type counts. One that cannot be imported
// counts like any other: the record that it replaces is not what octoDNS publishes.
func (r *octoReader) putInForce(rec *octoRecord) {
	earlier := r.inForce[rec.Key()]
	switch {
	case earlier == nil:
		r.inForce[rec.Key()] = rec
	case rec.source.replaces:
		earlier.fault = fmt.Errorf("the record at %s replaces it (populate_should_replace)", rec.At)
		r.inForce[rec.Key()] = rec
	case rec.fault == nil:
		rec.fault = fmt.Errorf("the name and type are already given at %s", earlier.At)
	}
}

// finish files each record under Entries or Skipped, and returns the zone.
func (r *octoReader) finish() *Zone {
	for _, processor := range r.processors {
		if processor.caveat != "" {
			r.zone.addCaveat(processor.at, processor.caveat)
		}
	}
	var aliases []route53Alias
	for _, rec := range r.records {
		if err := r.process(rec); err != nil {
			r.zone.Skipped = append(r.zone.Skipped, Skipped{Name: rec.Name, Type: string(rec.Type), At: rec.At, Reason: err.Error(), Text: rec.text()})
			continue
		}
		r.note(rec)
		for _, alias := range rec.aliases {
			alias.Comment, alias.Text = rec.Comment, rec.text()
			aliases = append(aliases, alias)
		}
		if rec.aliases != nil {
			continue
		}
		if r.atCloudflare && rec.Type.IsAddress() {
			rec.Proxied = cmp.Or(rec.Proxied, record.Off)
		}
		r.zone.Entries = append(r.zone.Entries, rec.Entry)
	}
	r.zone.addRoute53Aliases(aliases)
	return r.zone
}

// process takes a record through the zone's processors and targets. An error is the reason to skip it.
func (r *octoReader) process(rec *octoRecord) error {
	if rec.fault != nil {
		return rec.fault
	}
	for _, processor := range r.processors {
		if processor.apply == nil {
			continue
		}
		if err := processor.apply(rec); err != nil {
			return err
		}
	}
	return rec.checkTargets(r.targets)
}

// note tells what an imported record lost, and what was guessed about it.
func (r *octoReader) note(rec *octoRecord) {
	if len(rec.options) > 0 {
		options := strings.Join(rec.options, ", ")
		rec.notes = append(rec.notes, "imported without its octodns settings: "+options)
		rec.Comment = strings.TrimPrefix(rec.Comment+"\noctodns settings not imported: "+options, "\n")
	}
	for _, note := range slices.Compact(rec.notes) {
		r.zone.addNote(&rec.Entry, note)
	}
}
