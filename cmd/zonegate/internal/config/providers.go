package config

import (
	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/gandi"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136"
	"github.com/zonegate/zonegate/reconcile/provider/zonefile"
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

func (t providerType) keys() []string { return append([]string{"public"}, t.accepts...) }

var providerTypes = map[string]providerType{
	"gandi":    {[]string{"token", "url", "requestsPerMinute"}, buildGandi},
	"rfc2136":  {[]string{"server", "tsig"}, buildRFC2136},
	"zonefile": {[]string{"dir"}, buildZonefile},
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
		providers[entry.Key.Value] = built
	}
	return providers
}

// audience is a provider of which the configuration says whether it is public.
type audience struct {
	provider.Provider
	public bool
}

func (a audience) Limits() provider.Limits {
	limits := a.Provider.Limits()
	limits.Public = a.public
	return limits
}

// withPublic overrides Limits.Public. A Versioner stays one.
func withPublic(inner provider.Provider, public bool) provider.Provider {
	if versioner, ok := inner.(provider.Versioner); ok {
		return struct {
			audience
			provider.Versioner
		}{audience{inner, public}, versioner}
	}
	return audience{inner, public}
}

func buildGandi(p *parser, s section) (provider.Provider, error) {
	return gandi.New(gandi.Options{
		Token:             p.credential(p.Require(s.node, s.Fields, "token", "{env: GANDI_TOKEN}"), s.what+".token"),
		URL:               scalar(p, s.Get("url"), s.what+".url", "", parseURL),
		RequestsPerMinute: p.Count(s.Get("requestsPerMinute"), s.what+".requestsPerMinute", 0),
	})
}

func buildRFC2136(p *parser, s section) (provider.Provider, error) {
	options := rfc2136.Options{Server: p.text(p.Require(s.node, s.Fields, "server", `"192.0.2.53:53"`), s.what+".server", "")}
	node, what := s.Get("tsig"), s.what+".tsig"
	if tsig, ok := p.Fields(node, what, tsigKeys...); ok {
		options.KeyName = p.text(p.Require(node, tsig, "name", "zonegate"), what+".name", "")
		options.Algorithm = p.text(tsig.Get("algorithm"), what+".algorithm", "")
		options.Secret = p.credential(p.Require(node, tsig, "secret", "{env: TSIG_SECRET}"), what+".secret")
	}
	return rfc2136.New(options)
}

func buildZonefile(p *parser, s section) (provider.Provider, error) {
	return zonefile.New(p.text(s.Get("dir"), s.what+".dir", defaultZoneDir)), nil
}
