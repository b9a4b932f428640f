package config

import (
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/vultr"
)

var vultrType = providerType{
	about:  "Vultr DNS.",
	hosted: true,
	settings: []setting{
		tokenSetting,
		urlSetting,
		rateSetting,
	},
	build: buildVultr,
}

func buildVultr(p *parser, s section) (provider.Provider, error) {
	return vultr.New(vultr.Options{Token: p.token(s, "VULTR_KEY"), URL: p.url(s), RequestsPerMinute: p.rate(s)})
}
