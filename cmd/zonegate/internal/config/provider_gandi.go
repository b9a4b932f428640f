package config

import (
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/gandi"
)

var gandiType = providerType{
	about:  "Gandi LiveDNS.",
	hosted: true,
	settings: []setting{
		tokenSetting,
		urlSetting,
		rateSetting,
	},
	build: buildGandi,
}

func buildGandi(p *parser, s section) (provider.Provider, error) {
	return gandi.New(gandi.Options{Token: p.token(s, "GANDI_TOKEN"), URL: p.url(s), RequestsPerMinute: p.rate(s)})
}
