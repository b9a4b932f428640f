package config

import (
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// section is a mapping of the file; what is its path, such as providers.gandi.
type section struct {
	yamlfile.Fields
	node *yaml.Node
	what string
}

// providerType is all that the configuration knows of one value of a provider's "type". Each is in a file of its own.
type providerType struct {
	// about describes the type in the schema.
	about string
	// hosted is true for a service whose zones are usually public.
	hosted bool
	// overlay is true for a LAN resolver, as Limits.Overlay is.
	overlay bool
	// settings are the keys that it takes beside commonSettings.
	settings []setting
	// build reads the settings. Its error counts only if it reported nothing itself.
	build func(*parser, section) (provider.Provider, error)
}

var providerTypes = map[string]providerType{
	"adguard":    adguardType,
	"azure":      azureType,
	"cloudflare": cloudflareType,
	"gandi":      gandiType,
	"google":     googleType,
	"pihole":     piholeType,
	"powerdns":   powerdnsType,
	"rfc2136":    rfc2136Type,
	"route53":    route53Type,
	"vultr":      vultrType,
	"webhook":    webhookType,
	"zonefile":   zonefileType,
}

// IsHostedType reports whether name is the type of a hosted provider, such as "gandi".
func IsHostedType(name string) bool { return providerTypes[name].hosted }

// IsOverlayType reports whether name is the type of a LAN resolver, such as "pihole".
func IsOverlayType(name string) bool { return providerTypes[name].overlay }

func (t providerType) keys() []string {
	var keys []string
	for _, setting := range slices.Concat(commonSettings, t.settings) {
		keys = append(keys, setting.key)
	}
	return keys
}

// schema describes a section of this type, given the schema of the key "type".
func (t providerType) schema(typeKey schema) schema {
	entries := schemas{"type": typeKey}
	var required []string
	for _, setting := range slices.Concat(commonSettings, t.settings) {
		entries[setting.key] = setting.schema
		if setting.required {
			required = append(required, setting.key)
		}
	}
	return yamlfile.FieldsSchema(sortedKeys(entries), entries, required...).About(t.about)
}

func (p *parser) providers(node *yaml.Node) map[string]provider.Provider {
	entries, _ := p.Entries(node, "providers")
	providers := map[string]provider.Provider{}
	for _, entry := range entries {
		what := "providers." + entry.Key.Value
		kind, fields, ok := typeOf(p, entry.Value, what, providerTypes)
		if !ok {
			continue
		}
		before, firstCredential := p.Errors(), len(p.credentials)
		built, err := kind.build(p, section{fields, entry.Value, what})
		for i := firstCredential; i < len(p.credentials); i++ {
			p.credentials[i].Provider = entry.Key.Value
		}
		if err != nil && p.Errors() == before {
			p.Errorf(entry.Value, "%s: %v", what, err)
		}
		if node := fields.Get("public"); node != nil {
			built = withPublic(built, p.Bool(node, what+".public", false))
		}
		if most := p.Count(fields.Get("maxRecords"), what+".maxRecords", 0); most > 0 {
			built = withMaxRecords(built, most)
		}
		providers[entry.Key.Value] = built
	}
	return providers
}
