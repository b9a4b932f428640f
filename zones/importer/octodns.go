package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// octoReader gathers one zone from its files.
type octoReader struct {
	zone       *Zone
	defaultTTL uint32
	seen       map[record.Key]record.Position
}

// octoRecord is one record on its way to an Entry.
type octoRecord struct {
	Entry
	zone  record.Name
	notes []string
	// options are the settings under "octodns" that have no equivalent, each as "path: value".
	options []string
}

func (r *octoReader) read(path string, data []byte) error {
	root, err := octoParse(path, data)
	if err != nil {
		return err
	}
	if root == nil {
		r.zone.Notes = append(r.zone.Notes, record.Warnf(record.CodeInvalid, record.Position{File: path, Line: 1}, "the file holds no records"))
		return nil
	}
	names := octoNames(root)
	last := map[string]*yaml.Node{}
	for _, name := range names {
		last[octoResolve(name.Key).Value] = name.Key
	}
	for _, name := range names {
		var fault error
		if winner := last[octoResolve(name.Key).Value]; winner != name.Key {
			fault = fmt.Errorf("the name is repeated at line %d, and octoDNS reads only the last", winner.Line)
		}
		items := octoItems(name.Value)
		for i, item := range items {
			rec := &octoRecord{zone: r.zone.Name}
			rec.At = record.Position{File: path, Line: name.Key.Line}
			var comments []string
			if i == 0 {
				comments = octoComments(name.Key, false)
			}
			if name.Value.Kind == yaml.SequenceNode {
				rec.At.Line = item.Line
			}
			if item != name.Value && i == 0 {
				comments = append(comments, octoComments(name.Value, false)...)
			}
			rec.Comment = strings.Join(append(comments, octoComments(item, true)...), "\n")
			r.add(rec, name.Key, item, fault)
		}
	}
	return nil
}

// octoNames lists a file's names with their repeats, and then those that only "<<" brings in.
func octoNames(root *yaml.Node) []yamlfile.Entry {
	var names []yamlfile.Entry
	own := map[string]bool{}
	for pair := range slices.Chunk(root.Content, 2) {
		if pair[0].Tag != "!!merge" {
			names = append(names, yamlfile.Entry{Key: pair[0], Value: pair[1]})
			own[octoResolve(pair[0]).Value] = true
		}
	}
	all, _ := octoFields(root, "the file")
	for _, name := range all {
		if !own[name.Key.Value] {
			names = append(names, name)
		}
	}
	return names
}

// add files the record under Entries or Skipped. A fault is a reason to skip it that the caller knows.
func (r *octoReader) add(rec *octoRecord, key, node *yaml.Node, fault error) {
	err := rec.parse(octoResolve(key), node, r.defaultTTL)
	if fault == nil {
		fault = err
	}
	if first, repeated := r.seen[rec.Key()]; fault == nil && repeated {
		fault = fmt.Errorf("the name and type are already given at %s", first)
	}
	if fault != nil {
		source := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, node}}
		r.zone.Skipped = append(r.zone.Skipped, Skipped{Name: rec.Name, Type: string(rec.Type), At: rec.At, Reason: fault.Error(), Text: octoYAML(source)})
		return
	}
	if len(rec.options) > 0 {
		options := strings.Join(rec.options, ", ")
		rec.notes = append(rec.notes, "imported without its octodns settings: "+options)
		rec.Comment = strings.TrimPrefix(rec.Comment+"\noctodns settings not imported: "+options, "\n")
	}
	for _, note := range slices.Compact(rec.notes) {
		problem := record.Warnf(record.CodeInvalid, rec.At, "%s: %s", rec.Key(), note)
		problem.Zone, problem.Name = rec.zone, rec.Name
		r.zone.Notes = append(r.zone.Notes, problem)
	}
	r.seen[rec.Key()] = rec.At
	r.zone.Entries = append(r.zone.Entries, rec.Entry)
}

// parse fills in the set. The name and type are filled in as far as they can be read, also on error.
func (rec *octoRecord) parse(key, node *yaml.Node, ttl uint32) error {
	nameErr := rec.parseName(key)
	fields, err := octoFields(node, "the record")
	typ, typeErr := octoText(fields.Get("type"), "type")
	rec.Type = record.Type(strings.ToUpper(typ))
	if strings.Contains(typ, "/") {
		rec.Type = record.Type(typ)
	}
	for _, err := range []error{nameErr, err, typeErr} {
		if err != nil {
			return err
		}
	}
	if err := rec.parseOptions(fields.Get("octodns"), ""); err != nil {
		return err
	}
	switch {
	case rec.Key().Reserved(rec.zone):
		return errors.New("the SOA, the apex NS and DNSSEC signing records are the provider's")
	case strings.Contains(typ, "/"):
		return fmt.Errorf("%s is one provider's own type, which Zonegate cannot express", typ)
	case !rec.Type.Known():
		return fmt.Errorf("the type %.40q is not one that Zonegate has", typ)
	}
	for _, field := range fields {
		switch name := field.Key.Value; name {
		case "type", "ttl", "value", "values", "octodns":
		case "dynamic", "geo":
			return fmt.Errorf("%s pools answer each client differently, which Zonegate cannot express", name)
		default:
			rec.noteUnknown(name)
		}
	}
	if node := fields.Get("ttl"); node != nil {
		text, err := octoText(node, "ttl")
		if err != nil {
			return err
		}
		ttl, err = record.ParseTTL(text)
		if err != nil {
			return err
		}
	}
	values, err := rec.parseValues(fields)
	options := rec.Options
	if options.AutoTTL {
		if ttl != zones.DefaultTTL && fields.Get("ttl") != nil {
			rec.notes = append(rec.notes, fmt.Sprintf("auto-ttl replaces its TTL of %d; at a provider other than Cloudflare it is %d", ttl, zones.DefaultTTL))
		}
		ttl = zones.DefaultTTL
	}
	rec.Set = record.NewSet(rec.Name, rec.Type, ttl, values...)
	rec.Options = options
	if err == nil && rec.Type.IsSingle() && len(rec.Values) > 1 {
		return fmt.Errorf("the type %s takes one value, not %d", rec.Type, len(rec.Values))
	}
	return err
}

func (rec *octoRecord) noteUnknown(name string) {
	rec.notes = append(rec.notes, fmt.Sprintf("the unknown key %.40q is left out, as octoDNS leaves it out", name))
}

// parseName follows octoDNS, where a name is relative even if it ends in the zone's.
func (rec *octoRecord) parseName(key *yaml.Node) error {
	if key.Kind != yaml.ScalarNode {
		rec.Name = rec.zone
		return errors.New("the name is not text")
	}
	if key.Value == "" || key.Value == "@" {
		rec.Name = rec.zone
		return nil
	}
	full := key.Value + "." + string(rec.zone)
	name, err := record.ParseName(full)
	rec.Name = name
	if err != nil {
		rec.Name = record.Name(full)
		return fmt.Errorf("the name is not valid: %w", err)
	}
	if record.Name(name.Relative(rec.zone)).Within(rec.zone) {
		rec.notes = append(rec.notes, "the zone's name is in it twice, as octoDNS reads it")
	}
	return nil
}

// parseOptions walks the settings under "octodns". Each is known by its dotted path.
func (rec *octoRecord) parseOptions(node *yaml.Node, path string) error {
	if octoIsNull(node) {
		return nil
	}
	node = octoResolve(node)
	switch {
	case path == "lenient": // only relaxes octoDNS's own checks
	case path == "ignored":
		doc := new(yamlfile.Doc)
		if doc.Bool(node, "ignored", false) {
			return errors.New(`octoDNS ignores it; to keep Zonegate away too, list the name under the zone's "ignore" in the policy`)
		}
		return octoError(doc)
	case path == "cloudflare.proxied" && rec.Type.IsAddress():
		doc := new(yamlfile.Doc)
		rec.Proxied = record.SwitchOf(doc.Bool(node, path, false))
		return octoError(doc)
	case path == "cloudflare.auto-ttl":
		doc := new(yamlfile.Doc)
		rec.AutoTTL = doc.Bool(node, path, false)
		return octoError(doc)
	case path == "included" || path == "excluded":
		if node.Kind != yaml.SequenceNode || len(node.Content) > 0 {
			return fmt.Errorf(`it is for some providers only (%s); add it by hand with "providers", so that it is not published everywhere`, path)
		}
	case path == "" || node.Kind == yaml.MappingNode:
		fields, err := octoFields(node, "octodns")
		if err != nil {
			return err
		}
		for _, field := range fields {
			if err := rec.parseOptions(field.Value, strings.TrimPrefix(path+"."+field.Key.Value, ".")); err != nil {
				return err
			}
		}
	default:
		rec.options = append(rec.options, path+": "+strings.Join(strings.Fields(octoYAML(node)), " "))
	}
	return nil
}
