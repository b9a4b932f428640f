package config

import (
	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/report/notify"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

var notifyKeys = []string{"url", "events", "teams"}

func (p *parser) notify(node *yaml.Node) []notify.Sink {
	var sinks []notify.Sink
	for _, entry := range p.List(node, "notify") {
		fields, ok := p.Fields(entry, "an entry of notify", notifyKeys...)
		if !ok {
			continue
		}
		sink := notify.Sink{URL: p.credential(p.Require(entry, fields, "url", "{env: CHAT_URL}"), "notify.url")}
		for _, item := range p.filter(fields.Get("events"), "notify.events") {
			kind, _ := yamlfile.Choice(p.Doc, item, "event", notify.Kinds()...)
			sink.Kinds = append(sink.Kinds, kind)
		}
		for _, item := range p.filter(fields.Get("teams"), "notify.teams") {
			sink.Teams = append(sink.Teams, p.text(item, "notify.teams", ""))
		}
		sinks = append(sinks, sink)
	}
	return sinks
}

// filter reads a list that stands for everything when it is absent. An empty one could be meant either way.
func (p *parser) filter(node *yaml.Node, what string) []*yaml.Node {
	before := p.Errors()
	items := p.List(node, what)
	if node != nil && len(items) == 0 && p.Errors() == before {
		p.Errorf(node, "%s lists nothing; leave the key out to mean all", what)
	}
	return items
}

func notifySchema() schema {
	var kinds []string
	for _, kind := range notify.Kinds() {
		kinds = append(kinds, string(kind))
	}
	return yamlfile.ListSchema(yamlfile.FieldsSchema(notifyKeys, schemas{
		"url":    credentialSchema().About("Where the address to post to is kept."),
		"events": yamlfile.ListSchema(yamlfile.ChoiceSchema(kinds...), 1).About("The events to send. The default is all."),
		"teams":  yamlfile.ListSchema(textSchema(), 1).About("The teams whose events are sent. The default is all."),
	}, "url"), 0).About("Webhooks that are told of each change of state.")
}
