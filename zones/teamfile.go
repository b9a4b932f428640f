package zones

import (
	"fmt"
	"iter"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// DefaultTTL applies where neither a record nor its block gives one.
const DefaultTTL = 300

var (
	teamFileKeys = []string{"strategy", "approve", "templates", "zones"}
	blockKeys    = []string{"ttl", "proxied", "silence", "use", "records", "discover", "ephemeral"}
)

// teamFile is one parsed file. It does not depend on the policy, so it is reused while its bytes are the same.
type teamFile struct {
	File
	team       string
	strategy   Strategy // "" if the file does not say
	strategyAt record.Position
	approve    []string
	hasApprove bool
	blocks     []*block
	// partial is true if the file may declare something that was not read.
	partial bool
	// misencoded is true if the file was refused for its encoding.
	misencoded bool
	problems   []record.Problem
	aliased    int
}

// block is what one file says about one zone.
type block struct {
	team    string
	zone    record.Name
	at      record.Position
	records []*Record
	rules   []*Rule
	// templated counts the records, at the end of the list, that come from templates.
	templated int
	// faulty has the names of the records that have errors.
	faulty []record.Name
	// ephemeral lists the names at and below which discovered sets do not count for the deletion guard.
	ephemeral []record.Name
	// silence lists the warnings that are not given for anything in the block.
	silence []record.Code
}

// teamParser reads one team file.
type teamParser struct {
	*yamlfile.Doc
	file *teamFile
}

func parseTeamFile(source File, team string) *teamFile {
	file := &teamFile{File: source, team: team}
	if source.Err != nil {
		file.partial, file.problems = true, []record.Problem{source.refusal()}
	} else {
		file = yamlfile.Read(source.Path, source.Data, "records", func(doc *yamlfile.Doc, root *yaml.Node) *teamFile {
			file := &teamFile{File: source, team: team}
			teamParser{doc, file}.parseRoot(root)
			file.partial, file.problems = file.partial || doc.Lossy(), doc.Problems()
			file.misencoded = doc.Misencoded()
			if root != nil {
				file.aliased = doc.Aliased()
			}
			return file
		})
	}
	if file.partial && (file.strategy == "" || file.strategy == FullSync) && statesCautiousStrategy(source.Data) {
		file.strategy = DryRun
	}
	for i := range file.problems {
		file.problems[i].Team = team
	}
	return file
}

// whole runs a step, and reports whether it found no error. If it found one, the file becomes partial.
func (p teamParser) whole(step func()) bool {
	before := p.Errors()
	step()
	if p.Errors() > before {
		p.file.partial = true
	}
	return p.Errors() == before
}

func (p teamParser) parseRoot(root *yaml.Node) {
	var fields yamlfile.Fields
	var entries []yamlfile.Entry
	allPlaced := p.whole(func() {
		var ok bool
		fields, ok = p.Fields(root, "the file", teamFileKeys...)
		if ok {
			entries, _ = p.Entries(p.Require(root, fields, "zones", "{}"), "zones")
		}
	})
	if node := fields.Get("strategy"); node != nil {
		strategy, ok := yamlfile.Choice(p.Doc, node, "strategy", strategies...)
		if !ok {
			strategy = DryRun // whatever was meant, it was not the default
		}
		p.file.strategy, p.file.strategyAt = strategy, p.At(node)
	}
	p.file.hasApprove = fields.Get("approve") != nil
	p.file.approve = yamlfile.Scalars(p.Doc, fields.Get("approve"), "approve", parsePlanID)

	templates := p.parseTemplates(fields.Get("templates"))
	lines := map[record.Name]int{}
	for _, entry := range entries {
		zone, ok := yamlfile.Scalar(p.Doc, entry.Key, "zone", parseSubtree)
		first, seen := lines[zone]
		if ok && seen {
			p.Duplicate(entry.Key, "the zone "+string(zone), first)
		}
		if !ok || seen {
			p.file.partial, allPlaced = true, false
			continue
		}
		lines[zone] = entry.Key.Line
		b, allKeysKnown := p.parseBlock(zone, entry, templates)
		p.file.blocks, allPlaced = append(p.file.blocks, b), allPlaced && allKeysKnown
	}
	if !allPlaced {
		// What is out of place, as after a slip of the indentation, may be the records that are meant to win over a template's.
		for _, b := range p.file.blocks {
			b.records, b.templated = b.records[:len(b.records)-b.templated], 0
		}
	}
	p.finishTemplates(templates)
}

func (p teamParser) parseBlock(zone record.Name, entry yamlfile.Entry, templates *templates) (b *block, allKeysKnown bool) {
	b = &block{team: p.file.team, zone: zone, at: p.At(entry.Key)}
	var fields yamlfile.Fields
	var items iter.Seq[*yaml.Node]
	var rules []*yaml.Node
	allKeysKnown = p.whole(func() { fields, _ = p.Fields(entry.Value, "the zone "+string(zone), blockKeys...) })
	inherited := p.parseDefaults(fields, allKeysKnown)
	b.silence = inherited.silence
	listsRead := p.whole(func() {
		items, rules = p.Items(fields.Get("records"), "records"), p.List(fields.Get("discover"), "discover")
	})
	b.ephemeral = yamlfile.Scalars(p.Doc, fields.Get("ephemeral"), "ephemeral", func(text string) (record.Name, error) {
		name, err := record.ParseNameIn(strings.TrimSpace(text), zone)
		if err == nil && name.IsWildcard() {
			return "", fmt.Errorf("%q is a wildcard; write %s, which covers all below it", text, name.Parent().Relative(zone))
		}
		return name, err
	})

	allNamesKnown := allKeysKnown && listsRead
	for item := range items {
		earlier := len(p.Problems())
		rec, sound := p.parseRecord(item, zone, inherited)
		p.Concern(earlier, rec.Name)
		switch {
		case sound:
			b.records = append(b.records, rec)
		case rec.Name != "":
			b.faulty = append(b.faulty, rec.Name)
		default:
			p.file.partial, allNamesKnown = true, false
		}
	}
	// A record whose name is not known may be meant to win over any of the templates' records.
	if used := p.parseUse(fields.Get("use"), zone, templates); allNamesKnown {
		p.expand(b, used, inherited, templates)
	}
	for _, item := range rules {
		var rule *Rule
		sound := p.whole(func() { rule = p.parseRule(item, zone, inherited) })
		if sound && inherited.ttl.known && !inherited.badProxied {
			b.rules = append(b.rules, rule)
		} else {
			p.file.partial = true
		}
	}
	return b, allKeysKnown
}

// inheritedTTL is a block's default TTL. Records that need it are faulty while it is not known.
type inheritedTTL struct {
	seconds uint32
	auto    bool
	known   bool
}

func (p teamParser) parseTTL(node *yaml.Node) (ttl inheritedTTL) {
	ttl.seconds, ttl.known = yamlfile.Scalar(p.Doc, node, "ttl", func(text string) (uint32, error) {
		ttl.auto = strings.EqualFold(strings.TrimSpace(text), "auto")
		if ttl.auto {
			return DefaultTTL, nil
		}
		return record.ParseTTL(text)
	})
	return ttl
}
