package config

import (
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/azure"
)

var azureType = providerType{
	about:  "Azure DNS or Azure Private DNS.",
	hosted: true,
	settings: []setting{
		{key: "subscription", schema: textSchema().About("The subscription's id."), required: true},
		{key: "resourceGroup", schema: textSchema().About("The resource group that contains the zones."), required: true},
		privateSetting,
		{key: "tenantID", schema: textSchema().About("The tenant's id. The default is AZURE_TENANT_ID.")},
		{key: "clientID", schema: textSchema().About("The id of the application or managed identity. The default is AZURE_CLIENT_ID.")},
		{key: "clientSecret", schema: credentialSchema().About("The application's secret, in place of AZURE_CLIENT_SECRET or a workload identity.")},
		urlSetting,
		rateSetting,
	},
	build: buildAzure,
}

func buildAzure(p *parser, s section) (provider.Provider, error) {
	return azure.New(azure.Options{
		Subscription:      p.text(p.Require(s.node, s.Fields, "subscription", "00000000-0000-0000-0000-000000000000"), s.what+".subscription", ""),
		ResourceGroup:     p.text(p.Require(s.node, s.Fields, "resourceGroup", "dns"), s.what+".resourceGroup", ""),
		Private:           p.private(s),
		TenantID:          p.text(s.Get("tenantID"), s.what+".tenantID", ""),
		ClientID:          p.text(s.Get("clientID"), s.what+".clientID", ""),
		ClientSecret:      p.credential(s.Get("clientSecret"), s.what+".clientSecret"),
		URL:               p.url(s),
		RequestsPerMinute: p.rate(s),
	})
}
