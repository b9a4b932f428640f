package config

import (
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// setting is one key of a provider's section.
type setting struct {
	key    string
	schema schema
	// required is for the schema. The provider's build function reports a missing key, with an example of it.
	required bool
}

func (s setting) asRequired() setting {
	s.required = true
	return s
}

// commonSettings are taken by every provider.
var commonSettings = []setting{
	{key: "public", schema: yamlfile.BoolSchema().About("Whether the internet sees this provider's answers, so that a private address there gets a warning.")},
	{key: "maxRecords", schema: yamlfile.CountSchema().About("The most records that a zone may hold, where the provider does not tell.")},
}

// Several providers take these settings. The methods below read them.
var (
	tokenSetting   = setting{key: "token", schema: credentialSchema().About("The API's access token."), required: true}
	urlSetting     = setting{key: "url", schema: textSchema().About("The API's scheme and host.")}
	rateSetting    = setting{key: "requestsPerMinute", schema: yamlfile.CountSchema().About("The most requests to make in a minute.")}
	privateSetting = setting{key: "private", schema: yamlfile.BoolSchema().About("Uses the private zone of each name, not the public one.")}
)

// token reads the required key "token"; variable is the name suggested for it.
func (p *parser) token(s section, variable string) provider.Credential {
	return p.credential(p.Require(s.node, s.Fields, "token", "{env: "+variable+"}"), s.what+".token")
}

func (p *parser) url(s section) string { return scalar(p, s.Get("url"), s.what+".url", "", parseURL) }

func (p *parser) rate(s section) int {
	return p.Count(s.Get("requestsPerMinute"), s.what+".requestsPerMinute", 0)
}

func (p *parser) private(s section) bool { return p.Bool(s.Get("private"), s.what+".private", false) }

// zoneIDs reads the provider's own ids for the zones that a name alone does not settle.
func (p *parser) zoneIDs(s section, key string) map[record.Name]string {
	entries, _ := p.Entries(s.Get(key), s.what+"."+key)
	ids := map[record.Name]string{}
	for _, entry := range entries {
		if zone, ok := yamlfile.Scalar(p.Doc, entry.Key, s.what+"."+key, record.ParseName); ok {
			ids[zone] = p.text(entry.Value, s.what+"."+key+"."+string(zone), "")
		}
	}
	return ids
}
