package zones

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// Record is one entry under "records:".
type Record struct {
	// Set has no values if From is given, and then no type unless the file names one.
	record.Set
	From      *Source
	Providers Horizon
	Adopt     bool
	// Silence lists the warnings that are not given for this record, its block's included.
	Silence []record.Code
	Team    string
	At      record.Position
}

// Horizon lists the providers that something is published at. Empty means all of its zone's.
type Horizon []string

// Has reports whether the horizon includes the provider.
func (h Horizon) Has(provider string) bool { return len(h) == 0 || slices.Contains(h, provider) }

func (h Horizon) overlaps(other Horizon) bool {
	return len(h) == 0 || slices.ContainsFunc(h, other.Has)
}

var (
	recordKeys = []string{"name", "type", "value", "values", "from", "labels", "address", "suffix", "ttl", "proxied", "providers", "adopt", "silence", "note"}
	allTypes   = record.Types()
	objectName = lazyPattern(`^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$`)
)

// parseRecord returns as much as it could read, and whether the record is fit to apply.
func (p teamParser) parseRecord(node *yaml.Node, zone record.Name, inherited defaults) (rec *Record, sound bool) {
	before := p.Errors()
	rec = &Record{Team: p.file.team, At: p.At(node)}
	fields, ok := p.Fields(node, "the record", recordKeys...)
	if !ok {
		return rec, false
	}
	rec.Name, _ = yamlfile.Scalar(p.Doc, p.Require(node, fields, "name", `www, or "@" for the apex`), "name",
		func(text string) (record.Name, error) { return record.ParseNameIn(strings.TrimSpace(text), zone) })
	ttl := inherited.ttl
	if own := fields.Get("ttl"); own != nil {
		ttl = p.parseTTL(own)
	}
	rec.TTL = ttl.seconds
	rec.Type = p.parseType(fields.Get("type"))
	rec.Providers = parseProviders(p.Doc, fields.Get("providers"))
	rec.Adopt = p.Bool(fields.Get("adopt"), "adopt", false)
	rec.Silence = slices.Concat(inherited.silence, p.parseSilence(fields.Get("silence")))
	p.Note(fields.Get("note"), "note")

	value, values, from := fields.Get("value"), fields.Get("values"), fields.Get("from")
	switch {
	case value != nil && values != nil:
		p.Errorf(values, `the record has both "value" and "values"; keep one, as either takes a list`)
	case from != nil && (value != nil || values != nil):
		p.Errorf(from, `the record has both "from" and a value; keep one`)
	case from != nil:
	case value == nil && values == nil:
		p.Errorf(node, `the record has no value; add "value", "values" or "from"`)
	case p.Require(node, fields, "type", "A") != nil && rec.Type != "":
		if values == nil {
			values = value
		}
		p.parseValues(rec, values, zone)
	}
	p.parseFrom(rec, from, fields)
	rec.AutoTTL = ttl.auto
	rec.Proxied = inheritProxied(inherited.proxied, rec.Key())
	proxiedInDoubt := inherited.badProxied && rec.Proxied != record.Unset
	if proxied := fields.Get("proxied"); proxied != nil {
		proxiedInDoubt = false
		rec.Proxied = record.SwitchOf(p.Bool(proxied, "proxied", false))
		if rec.IsProxied() && rec.Type != "" && !rec.Type.IsAddress() {
			p.Errorf(proxied, `only A, AAAA, CNAME and ALIAS records can be proxied, not %s; remove "proxied"`, rec.Type)
		}
	}
	if fault := misplaced(rec.Key(), zone); fault != "" {
		p.Errorf(node, "%s", fault)
	}
	return rec, p.Errors() == before && ttl.known && !proxiedInDoubt
}

func (p teamParser) parseType(node *yaml.Node) record.Type {
	if node != nil && (record.Key{Type: record.Type(strings.ToUpper(node.Value))}).Reserved("") && !strings.EqualFold(node.Value, "NS") {
		p.Errorf(node, "%s records are the provider's own; remove this one", strings.ToUpper(node.Value))
		return ""
	}
	typ, _ := yamlfile.Choice(p.Doc, node, "type", allTypes...)
	return typ
}

// misplaced says why no team may declare a set of this name and type, or "".
func misplaced(key record.Key, zone record.Name) string {
	switch {
	case key.Reserved(zone):
		return "the apex NS records are the provider's own; remove them"
	case key.Name == zone && key.Type == record.CNAME:
		return "a CNAME cannot stand at the apex; use ALIAS if the provider has it, or A and AAAA"
	case key.Name == zone && key.Type == record.DS:
		return "the apex's DS belongs in the parent zone; move it there"
	case key.Name.IsWildcard() && (key.Type == record.NS || key.Type == record.DNAME):
		return fmt.Sprintf("a wildcard cannot hold %s records (RFC 4592); name each one", key.Type)
	}
	return ""
}

func (p teamParser) parseValues(rec *Record, node *yaml.Node, zone record.Name) {
	before := p.Errors()
	read := yamlfile.Scalars[record.Value]
	if rec.Type.IsText() {
		read = yamlfile.Literals[record.Value]
	}
	values := read(p.Doc, node, "value", func(text string) (record.Value, error) {
		return record.ParseExactValue(rec.Type, text, zone)
	})
	rec.Set = record.NewExactSet(rec.Name, rec.Type, rec.TTL, values...)
	switch {
	case p.Errors() > before:
	case len(rec.Values) == 0:
		p.Errorf(node, "the list of values is empty; to delete the record, remove it from the file")
	case len(rec.Values) > 1 && rec.Type.IsSingle():
		p.Errorf(node, "a %s takes one value, not %d", rec.Type, len(rec.Values))
	case rec.LeadsToItself():
		p.Errorf(node, "the %s leads to its own name, so it would never resolve; give another target", rec.Type)
	}
}
