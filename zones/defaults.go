package zones

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// defaults is what a block hands down to its records and its discovery rules.
type defaults struct {
	ttl     inheritedTTL
	proxied record.Switch
	// badProxied is true if the block's "proxied" cannot be read. What needs it is then held back, as a
	// record that is published without its proxy gives the origin's address away.
	badProxied bool
	silence    []record.Code
}

// parseDefaults reads a block's keys. If one of them was unknown, it may be a misspelt ttl, so the TTL is in doubt.
func (p teamParser) parseDefaults(fields yamlfile.Fields, allKeysKnown bool) defaults {
	d := defaults{ttl: inheritedTTL{seconds: DefaultTTL, known: allKeysKnown}}
	if node := fields.Get("ttl"); node != nil {
		d.ttl = p.parseTTL(node)
	}
	if node := fields.Get("proxied"); node != nil {
		before := p.Errors()
		d.proxied = record.SwitchOf(p.Bool(node, "proxied", false))
		d.badProxied = p.Errors() > before
	}
	d.silence = p.parseSilence(fields.Get("silence"))
	return d
}

func (p teamParser) parseSilence(node *yaml.Node) (codes []record.Code) {
	for _, item := range p.List(node, "silence") {
		if code, ok := yamlfile.Choice(p.Doc, item, "warning code", record.SilenceableCodes()...); ok {
			codes = append(codes, code)
		}
	}
	return codes
}

// inheritProxied returns what a block's "proxied" means for one set. A key with no type stands for an address.
// A name such as s1._domainkey is no web host: behind a proxy, its CNAME would no longer lead to the TXT.
func inheritProxied(block record.Switch, key record.Key) record.Switch {
	isAddress := key.Type == "" || key.Type.IsAddress()
	isService := strings.HasPrefix(string(key.Name), "_") || strings.Contains(string(key.Name), "._")
	if !isAddress || isService && block == record.On {
		return record.Unset
	}
	return block
}

// Proxied says whether a set that the rule discovers is served through the provider's proxy.
func (r *Rule) Proxied(key record.Key) record.Switch { return inheritProxied(r.proxied, key) }

// Silences reports whether one of the team's blocks for the zone silences the warning.
func (z *Zone) Silences(team string, code record.Code) bool {
	return slices.ContainsFunc(z.blocks, func(b *block) bool { return b.team == team && slices.Contains(b.silence, code) })
}
