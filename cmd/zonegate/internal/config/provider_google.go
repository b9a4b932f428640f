package config

import (
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/google"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

var googleType = providerType{
	about:  "Google Cloud DNS.",
	hosted: true,
	settings: []setting{
		{key: "project", schema: textSchema().About("The Google Cloud project's id."), required: true},
		{key: "credentials", schema: credentialSchema().About("A service account key in JSON, in place of Application Default Credentials.")},
		privateSetting,
		{key: "zoneNames", schema: yamlfile.EntriesSchema(textSchema()).About("The managed zone of each zone whose name is ambiguous.")},
		urlSetting,
		rateSetting,
	},
	build: buildGoogle,
}

func buildGoogle(p *parser, s section) (provider.Provider, error) {
	return google.New(google.Options{
		Project:           p.text(p.Require(s.node, s.Fields, "project", "my-project"), s.what+".project", ""),
		Credentials:       p.credential(s.Get("credentials"), s.what+".credentials"),
		Private:           p.private(s),
		ZoneNames:         p.zoneIDs(s, "zoneNames"),
		URL:               p.url(s),
		RequestsPerMinute: p.rate(s),
	})
}
