package config

import (
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

var rfc2136Type = providerType{
	about: "A server that takes dynamic updates, such as BIND.",
	settings: []setting{
		{key: "server", schema: textSchema().About("The primary server, as HOST:PORT."), required: true},
		{key: "tsig", schema: yamlfile.FieldsSchema(tsigKeys, schemas{
			"name":      textSchema().About("The key's name."),
			"algorithm": textSchema().About("The key's algorithm, such as hmac-sha256."),
			"secret":    credentialSchema().About("The key, in base64."),
		}, "name", "secret").About("The key that signs updates and transfers.")},
	},
	build: buildRFC2136,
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
