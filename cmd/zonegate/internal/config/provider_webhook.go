package config

import (
	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/webhook"
	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

var webhookType = providerType{
	about: "A server of external-dns's webhook protocol.",
	settings: []setting{
		urlSetting.asRequired(),
		{key: "types", schema: yamlfile.ListSchema(yamlfile.ChoiceSchema(webhook.Types()...), 1).About("The record types that the server writes and lists. The default is A, AAAA, CNAME and TXT.")},
		{key: "zones", schema: yamlfile.ListSchema(textSchema(), 1).About("All the zones that the server has, those outside the policy included.")},
		{key: "txt", schema: yamlfile.ChoiceSchema(webhook.Quotings()...).About("How the server spells TXT values.")},
	},
	build: buildWebhook,
}

func buildWebhook(p *parser, s section) (provider.Provider, error) {
	p.Require(s.node, s.Fields, "url", `"http://127.0.0.1:8888"`)
	for _, key := range []string{"types", "zones"} {
		if node := s.Get(key); node != nil && node.Kind == yaml.SequenceNode && len(node.Content) == 0 {
			p.Errorf(node, "%s.%s is an empty list; fill it in, or leave the key out", s.what, key)
		}
	}
	options := webhook.Options{URL: p.url(s), Zones: yamlfile.Scalars(p.Doc, s.Get("zones"), s.what+".zones", record.ParseName)}
	for _, node := range p.List(s.Get("types"), s.what+".types") {
		if typ, ok := yamlfile.Choice(p.Doc, node, s.what+".types", webhook.Types()...); ok {
			options.Types = append(options.Types, typ)
		}
	}
	options.Quoting, _ = yamlfile.Choice(p.Doc, s.Get("txt"), s.what+".txt", webhook.Quotings()...)
	return webhook.New(options)
}
