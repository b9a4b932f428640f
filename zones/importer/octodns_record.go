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

// octoRecord is one record on its way to an Entry.
type octoRecord struct {
	Entry
	zone   record.Name
	source *octoSource
	// key and node are the record's name and body in its file.
	key, node *yaml.Node
	// aliases take the place of the values in a record of the type octoRoute53Alias.
	aliases []route53Alias
	// included and excluded keep the record to some of its zone's targets.
	included, excluded []string
	// fault is the reason to skip the record, or nil.
	fault error
	notes []string
	// options are the settings under "octodns" that have no equivalent, each as "path: value".
	options []string
}

// label is the record's name as octoDNS has it: relative to the zone, and "" at the apex.
func (rec *octoRecord) label() string {
	return strings.TrimSuffix(strings.TrimSuffix(string(rec.Name), string(rec.zone)), ".")
}

// text returns the record in its source's words.
func (rec *octoRecord) text() string {
	return octoYAML(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{rec.key, rec.node}})
}

// checkTargets says why a record is not for all of its zone's targets. Without a configuration they are not known.
func (rec *octoRecord) checkTargets(targets []string) error {
	if len(rec.included)+len(rec.excluded) == 0 {
		return nil
	}
	const advice = `add it by hand with "providers", so that it is not published everywhere`
	reached := slices.DeleteFunc(slices.Clone(targets), func(target string) bool {
		return len(rec.included) > 0 && !slices.Contains(rec.included, target) || slices.Contains(rec.excluded, target)
	})
	switch {
	case len(targets) == 0:
		return errors.New("it is for some providers only (included or excluded); " + advice)
	case len(reached) == 0:
		return errors.New("it is for none of the zone's targets (included or excluded), so octoDNS does not publish it")
	case len(reached) < len(targets):
		return fmt.Errorf("it is for %s only (included or excluded); %s", strings.Join(reached, " and "), advice)
	}
	return nil
}

// parse fills in the set. The name and type are filled in as far as they can be read, also on error.
func (rec *octoRecord) parse() error {
	nameErr := rec.parseName(rec.key)
	fields, err := octoFields(rec.node, "the record")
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
	case typ == octoRoute53Alias:
		return rec.parseAliases(fields)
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
	for _, key := range octoMergedLate(rec.node) {
		rec.notes = append(rec.notes, fmt.Sprintf(`its own %.40q is imported, but recent versions of octoDNS take that of the "<<" after it; check it against the live record`, key))
	}
	ttl := rec.source.defaultTTL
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
		switch ignored := doc.Bool(node, "ignored", false); {
		case !ignored:
			return octoError(doc)
		case !rec.Type.Known():
			// The policy cannot name such a type.
			return errors.New("octoDNS ignores it")
		}
		return errors.New("octoDNS ignores it; to keep Zonegate away too, " + ignoreAdvice(rec.Name, rec.Type))
	case path == "cloudflare.proxied" && rec.Type.IsAddress():
		doc := new(yamlfile.Doc)
		rec.Proxied = record.SwitchOf(doc.Bool(node, path, false))
		return octoError(doc)
	case path == "cloudflare.auto-ttl":
		doc := new(yamlfile.Doc)
		rec.AutoTTL = doc.Bool(node, path, false)
		return octoError(doc)
	case path == "included":
		var err error
		rec.included, err = octoTexts(node, path)
		return err
	case path == "excluded":
		var err error
		rec.excluded, err = octoTexts(node, path)
		return err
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
