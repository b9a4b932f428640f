package config

import (
	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

const defaultZoneDir = "dns-out"

// section is a mapping of the file; what is its path, such as providers.gandi.
type section struct {
	yamlfile.Fields
	node *yaml.Node
	what string
}

// providerType is one value of a provider's "type". build's error counts only if it reported nothing itself.
type providerType struct {
	accepts []string
	build   func(*parser, section) (provider.Provider, error)
}

func (t providerType) keys() []string { return append([]string{"public", "maxRecords"}, t.accepts...) }

var providerTypes = map[string]providerType{
	"gandi":      {[]string{"token", "url", "requestsPerMinute"}, buildGandi},
	"rfc2136":    {[]string{"server", "tsig"}, buildRFC2136},
	"zonefile":   {[]string{"dir"}, buildZonefile},
	"powerdns":   {[]string{"token", "url", "serverID"}, buildPowerDNS},
	"cloudflare": {[]string{"token", "url", "requestsPerMinute"}, buildCloudflare},
	"vultr":      {[]string{"token", "url", "requestsPerMinute"}, buildVultr},
	"route53":    {[]string{"profile", "accessKeyID", "secretAccessKey", "private", "zoneIDs", "url", "requestsPerMinute"}, buildRoute53},
	"google":     {[]string{"project", "credentials", "private", "zoneNames", "url", "requestsPerMinute"}, buildGoogle},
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
		before := p.Errors()
		built, err := kind.build(p, section{fields, entry.Value, what})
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
