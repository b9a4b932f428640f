package config

import (
	"time"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/render/wanip"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// WAN says how the WAN IP is detected.
type WAN struct {
	Detector *wanip.Detector
	Interval time.Duration
}

var (
	wanKeys     = []string{"detectors", "quorum", "ipv6", "interval"}
	wanIPv6Keys = []string{"detectors", "quorum"}
)

func (p *parser) wan(node *yaml.Node) *WAN {
	before := p.Errors()
	fields, ok := p.Fields(node, "wan", wanKeys...)
	if !ok {
		return nil
	}
	var options wanip.Options
	ipv6 := fields.Get("ipv6")
	// A site with no IPv4 address gives only "ipv6".
	if ipv6 == nil || fields.Get("detectors") != nil || fields.Get("quorum") != nil {
		options.Detectors, options.Quorum = p.detectors(node, fields, "wan")
	}
	if ipv6Fields, ok := p.Fields(ipv6, "wan.ipv6", wanIPv6Keys...); ok {
		options.IPv6Detectors, options.IPv6Quorum = p.detectors(ipv6, ipv6Fields, "wan.ipv6")
	}
	wan := &WAN{}
	if p.Errors() == before {
		var err error
		if wan.Detector, err = wanip.New(options); err != nil {
			p.Errorf(node, "wan: %v", err)
		}
	}
	wan.Interval = p.interval(fields.Get("interval"), "wan.interval", time.Minute)
	return wan
}

// detectors reads and checks a section's list of detectors and their quorum, which is zero for the default.
func (p *parser) detectors(node *yaml.Node, fields yamlfile.Fields, section string) (detectors []string, quorum int) {
	before := p.Errors()
	quorum = p.Count(fields.Get("quorum"), section+".quorum", 0)
	if given := fields.Get("quorum"); given != nil && quorum == 0 && p.Errors() == before {
		p.Errorf(given, "%s.quorum must be at least 1; leave it out for a majority", section)
	}
	detectors = yamlfile.Scalars(p.Doc, p.Require(node, fields, "detectors", "[https://api64.ipify.org]"), section+".detectors",
		func(detector string) (string, error) {
			_, err := wanip.New(wanip.Options{Detectors: []string{detector}})
			return detector, err
		})
	if p.Errors() == before {
		if _, err := wanip.New(wanip.Options{Detectors: detectors, Quorum: quorum}); err != nil {
			p.Errorf(node, "%s: %v", section, err)
		}
	}
	return detectors, quorum
}

func wanSchema() schema {
	detectors := yamlfile.ListSchema(yamlfile.TextSchema().With("minLength", 1), 1)
	quorum := yamlfile.CountSchema().With("minimum", 1).About("How many detectors must agree. The default is a majority of those that can serve the family.")
	return yamlfile.FieldsSchema(wanKeys, schemas{
		"detectors": detectors.About("URLs that answer with the caller's address, or stun:HOST:PORT."),
		"quorum":    quorum,
		"ipv6": yamlfile.FieldsSchema(wanIPv6Keys, schemas{
			"detectors": detectors.About("The detectors that are asked for the IPv6 address."),
			"quorum":    quorum,
		}, "detectors").About("Other detectors for IPv6. Without it, wan.detectors serves both families."),
		"interval": durationSchema().About("How often to ask. The default is 1m."),
	}).With("anyOf", []schema{{"required": []string{"detectors"}}, {"required": []string{"ipv6"}}}).About("How the WAN IP is detected.")
}
