package importer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// octoField is one field of a structured value.
type octoField struct {
	keys     string // its spellings, by precedence
	fallback string // for when it is absent; "" if it is required
	quoted   bool
}

// octoLayouts lists each structured type's fields in zone-file order.
var octoLayouts = map[record.Type][]octoField{
	record.CAA:   {{keys: "flags", fallback: "0"}, {keys: "tag"}, {keys: "value", quoted: true}},
	record.DS:    {{keys: "key_tag"}, {keys: "algorithm"}, {keys: "digest_type"}, {keys: "digest"}},
	record.HTTPS: {{keys: "svcpriority"}, {keys: "targetname"}},
	record.LOC: {
		{keys: "lat_degrees"}, {keys: "lat_minutes"}, {keys: "lat_seconds"}, {keys: "lat_direction"},
		{keys: "long_degrees"}, {keys: "long_minutes"}, {keys: "long_seconds"}, {keys: "long_direction"},
		{keys: "altitude"}, {keys: "size"}, {keys: "precision_horz"}, {keys: "precision_vert"},
	},
	record.MX: {{keys: "preference priority"}, {keys: "exchange value"}},
	record.NAPTR: {
		{keys: "order"}, {keys: "preference"}, {keys: "flags", quoted: true},
		{keys: "service", quoted: true}, {keys: "regexp", quoted: true}, {keys: "replacement"},
	},
	record.SRV:   {{keys: "priority"}, {keys: "weight"}, {keys: "port"}, {keys: "target"}},
	record.SSHFP: {{keys: "algorithm"}, {keys: "fingerprint_type"}, {keys: "fingerprint"}},
	record.SVCB:  {{keys: "svcpriority"}, {keys: "targetname"}},
	record.URI:   {{keys: "priority"}, {keys: "weight"}, {keys: "target", quoted: true}},
	record.TLSA:  {{keys: "certificate_usage"}, {keys: "selector"}, {keys: "matching_type"}, {keys: "certificate_association_data"}},
}

// octoOldDS has DNSKEY's field names, so its "algorithm" is the digest's type.
var octoOldDS = []octoField{{keys: "flags"}, {keys: "protocol"}, {keys: "algorithm"}, {keys: "public_key"}}

var (
	// octoPlaceholder is what octoDNS's templating processor fills in.
	octoPlaceholder = regexp.MustCompile(`\{(zone|record)_[a-z_]+\}`)
	// octoTightBreak is a chunk break as a dump from Route 53 leaves it.
	octoTightBreak = regexp.MustCompile(`([^\s"\\])""([^\s"])`)
	octoQuoter     = strings.NewReplacer(`\;`, `;`, `\`, `\\`, `"`, `\"`)
)

// octoValueNodes returns a record's values, of which there is at least one.
func octoValueNodes(fields yamlfile.Fields) ([]*yaml.Node, error) {
	node, other := fields.Get("values"), fields.Get("value")
	if node != nil && other != nil {
		return nil, errors.New(`it has both "value" and "values"; keep one`)
	}
	if node == nil {
		node = other
	}
	if octoIsNull(node) || len(octoItems(node)) == 0 {
		return nil, errors.New("it has no value")
	}
	return octoItems(node), nil
}

// parseValues returns canonical values. One bad value fails them all: a part of a set would delete the rest.
func (rec *octoRecord) parseValues(fields yamlfile.Fields) ([]string, error) {
	items, err := octoValueNodes(fields)
	if err != nil {
		return nil, err
	}
	var values []string
	for _, item := range items {
		text, err := rec.zoneText(item)
		if err != nil {
			return nil, err
		}
		// Long text has been cut into chunks, perhaps inside a placeholder.
		if placeholder := octoPlaceholder.FindString(strings.ReplaceAll(text, `" "`, "")); placeholder != "" {
			return nil, fmt.Errorf("%s is filled in by octoDNS's templating; write the value out", placeholder)
		}
		value, err := record.ParseValue(rec.Type, text, rec.zone)
		if err != nil {
			return nil, err
		}
		if target, ok := record.Target(rec.Type, value); ok && !strings.ContainsAny(text, ".@") {
			rec.notes = append(rec.notes, fmt.Sprintf("a target with no dot is read as %s; check it against the live record", target))
		}
		values = append(values, value)
	}
	return values, nil
}

func (rec *octoRecord) zoneText(node *yaml.Node) (string, error) {
	if layout := octoLayouts[rec.Type]; layout != nil && octoResolve(node).Kind == yaml.MappingNode {
		return rec.structured(layout, node)
	}
	text, err := octoText(node, "value")
	if err != nil || !rec.Type.IsText() {
		return text, err
	}
	if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
		text = text[1 : len(text)-1]
	}
	// octoDNS joins the strings of a text, and cuts it anew at 255 bytes, so there are no boundaries to keep.
	text = strings.ReplaceAll(text, `" "`, "")
	if !rec.source.bareSemicolons {
		text = strings.ReplaceAll(text, `\;`, ";")
	}
	// Only text that needs more than one chunk is taken to have been cut.
	if len(text) > 255 && octoTightBreak.MatchString(text) {
		text = octoTightBreak.ReplaceAllString(text, "$1$2")
		rec.notes = append(rec.notes, `"" inside the text is read as a break between chunks, and removed`)
	}
	if strings.Contains(text, `\`) {
		rec.notes = append(rec.notes, "a backslash is kept as text, though some providers read it as an escape; check it against the live record")
	}
	return record.QuoteText(text), nil
}

func (rec *octoRecord) structured(layout []octoField, node *yaml.Node) (string, error) {
	fields, err := octoFields(node, "the value")
	if err != nil {
		return "", err
	}
	if rec.Type == record.DS && (fields.Get("flags") != nil || fields.Get("public_key") != nil) {
		layout = octoOldDS
	}
	for _, given := range fields {
		key := given.Key.Value
		if key != "svcparams" && !slices.ContainsFunc(layout, func(f octoField) bool { return slices.Contains(strings.Fields(f.keys), key) }) {
			rec.noteUnknown(key)
		}
	}
	var parts []string
	for _, field := range layout {
		part, err := field.text(fields)
		if err != nil {
			return "", fmt.Errorf("in the %s value, %w", rec.Type, err)
		}
		parts = append(parts, part)
	}
	if params := fields.Get("svcparams"); !octoIsNull(params) {
		more, err := octoSvcParams(params)
		if err != nil {
			return "", err
		}
		parts = append(parts, more...)
	}
	return strings.Join(parts, " "), nil
}

func (f octoField) text(fields yamlfile.Fields) (string, error) {
	keys := strings.Fields(f.keys)
	var node *yaml.Node
	for _, key := range keys {
		if node == nil {
			node = fields.Get(key)
		}
	}
	if node == nil && f.fallback != "" {
		return f.fallback, nil
	}
	text, err := octoText(node, keys[0])
	switch {
	case err != nil:
		return "", err
	case f.quoted:
		return `"` + octoQuoter.Replace(text) + `"`, nil
	case slices.Contains([]string{"digest", "public_key", "fingerprint", "certificate_association_data"}, keys[0]):
		text = strings.Join(strings.Fields(text), "") // long hex is often folded
	}
	text = strings.TrimSpace(text)
	// A blank would shift the fields that follow.
	if text == "" || strings.ContainsFunc(text, unicode.IsSpace) {
		return "", fmt.Errorf("%q must be one word, not %.40q", keys[0], text)
	}
	return text, nil
}

func octoSvcParams(node *yaml.Node) ([]string, error) {
	fields, err := octoFields(node, "svcparams")
	if err != nil {
		return nil, err
	}
	var params []string
	for _, field := range fields {
		param := field.Key.Value
		if !octoIsNull(field.Value) {
			items, err := octoTexts(field.Value, param)
			if err != nil {
				return nil, err
			}
			// octoDNS keeps these in zone-file spelling already, escapes included.
			value := strings.Join(items, ",")
			if !strings.HasPrefix(value, `"`) {
				value = `"` + value + `"`
			}
			param += "=" + value
		}
		params = append(params, param)
	}
	return params, nil
}
