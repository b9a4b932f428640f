package config

import (
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/cloudflare"
)

var cloudflareType = providerType{
	about:  "Cloudflare.",
	hosted: true,
	settings: []setting{
		tokenSetting,
		urlSetting,
		rateSetting,
	},
	build: buildCloudflare,
}

func buildCloudflare(p *parser, s section) (provider.Provider, error) {
	return cloudflare.New(cloudflare.Options{Token: p.token(s, "CLOUDFLARE_TOKEN"), URL: p.url(s), RequestsPerMinute: p.rate(s)})
}
