package webhook_test

import (
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/reconcile/provider/webhook"
	"github.com/zonegate/zonegate/reconcile/provider/webhook/webhooktest"
	"github.com/zonegate/zonegate/zones/record"
)

func TestConformance(t *testing.T) {
	withDefaults := func(e webhooktest.Endpoint) []webhooktest.Endpoint {
		e.Properties = []webhooktest.Property{{Name: "proxied", Value: "false"}}
		return []webhooktest.Endpoint{e}
	}
	for name, c := range map[string]struct {
		server   webhooktest.Options
		options  webhook.Options
		skipBulk bool
	}{
		"defaults":                   {},
		"all types":                  {options: webhook.Options{Types: webhook.Types()}, skipBulk: true},
		"no TXT":                     {options: webhook.Options{Types: []record.Type{record.A, record.AAAA, record.CNAME}}, skipBulk: true},
		"plain text":                 {options: webhook.Options{Quoting: webhook.Plain}, skipBulk: true},
		"an endpoint for each value": {server: webhooktest.Options{OnePerTarget: true}, skipBulk: true},
		"default properties":         {server: webhooktest.Options{Adjust: withDefaults}, skipBulk: true},
	} {
		t.Run(name, func(t *testing.T) {
			c.server.Filter.Include = []string{zone}
			server := serve(t, c.server, endpoint("odd."+zone, "HINFO", "a b"), endpoint("www.example.org", "A", "192.0.2.7"))
			providertest.Run(t, providertest.Harness{
				Provider: connect(t, server.URL, c.options), Zone: zone, MissingZone: "missing.test", SkipBulk: c.skipBulk,
			})
		})
	}
}
