package config

import (
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/powerdns"
)

var powerdnsType = providerType{
	about: "PowerDNS, by its HTTP API.",
	settings: []setting{
		tokenSetting,
		urlSetting.asRequired(),
		{key: "serverID", schema: textSchema().About("The server's id in the API. The default is localhost.")},
	},
	build: buildPowerDNS,
}

func buildPowerDNS(p *parser, s section) (provider.Provider, error) {
	p.Require(s.node, s.Fields, "url", `"http://192.0.2.53:8081"`)
	return powerdns.New(powerdns.Options{Token: p.token(s, "PDNS_KEY"), URL: p.url(s), Server: p.text(s.Get("serverID"), s.what+".serverID", "")})
}
