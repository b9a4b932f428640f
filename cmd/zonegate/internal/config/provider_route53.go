package config

import (
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/route53"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

var route53Type = providerType{
	about:  "Amazon Route 53.",
	hosted: true,
	settings: []setting{
		{key: "profile", schema: textSchema().About("A profile in the shared AWS configuration.")},
		{key: "accessKeyID", schema: credentialSchema().About("With secretAccessKey, takes the place of the AWS credential chain.")},
		{key: "secretAccessKey", schema: credentialSchema().About("Goes with accessKeyID.")},
		privateSetting,
		{key: "zoneIDs", schema: yamlfile.EntriesSchema(textSchema()).About("The hosted zone id of each zone whose name is ambiguous.")},
		urlSetting,
		rateSetting,
	},
	build: buildRoute53,
}

func buildRoute53(p *parser, s section) (provider.Provider, error) {
	return route53.New(route53.Options{
		Profile:           p.text(s.Get("profile"), s.what+".profile", ""),
		AccessKeyID:       p.credential(s.Get("accessKeyID"), s.what+".accessKeyID"),
		SecretAccessKey:   p.credential(s.Get("secretAccessKey"), s.what+".secretAccessKey"),
		Private:           p.private(s),
		ZoneIDs:           p.zoneIDs(s, "zoneIDs"),
		URL:               p.url(s),
		RequestsPerMinute: p.rate(s),
	})
}
