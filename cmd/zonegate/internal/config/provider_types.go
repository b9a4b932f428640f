package config

import (
	"fmt"
	"path/filepath"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/cloudflare"
	"github.com/zonegate/zonegate/reconcile/provider/gandi"
	"github.com/zonegate/zonegate/reconcile/provider/google"
	"github.com/zonegate/zonegate/reconcile/provider/powerdns"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136"
	"github.com/zonegate/zonegate/reconcile/provider/route53"
	"github.com/zonegate/zonegate/reconcile/provider/vultr"
	"github.com/zonegate/zonegate/reconcile/provider/zonefile"
	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// token reads the required key "token"; variable is the name suggested for it.
func (p *parser) token(s section, variable string) provider.Credential {
	return p.credential(p.Require(s.node, s.Fields, "token", "{env: "+variable+"}"), s.what+".token")
}

func (p *parser) url(s section) string { return scalar(p, s.Get("url"), s.what+".url", "", parseURL) }

func (p *parser) rate(s section) int {
	return p.Count(s.Get("requestsPerMinute"), s.what+".requestsPerMinute", 0)
}

// zoneIDs reads the provider's own ids for the zones that a name alone does not settle.
func (p *parser) zoneIDs(s section, key string) map[record.Name]string {
	entries, _ := p.Entries(s.Get(key), s.what+"."+key)
	ids := map[record.Name]string{}
	for _, entry := range entries {
		if zone, ok := yamlfile.Scalar(p.Doc, entry.Key, s.what+"."+key, record.ParseName); ok {
			ids[zone] = p.text(entry.Value, s.what+"."+key+"."+string(zone), "")
		}
	}
	return ids
}

func buildGandi(p *parser, s section) (provider.Provider, error) {
	return gandi.New(gandi.Options{Token: p.token(s, "GANDI_TOKEN"), URL: p.url(s), RequestsPerMinute: p.rate(s)})
}

func buildCloudflare(p *parser, s section) (provider.Provider, error) {
	return cloudflare.New(cloudflare.Options{Token: p.token(s, "CLOUDFLARE_TOKEN"), URL: p.url(s), RequestsPerMinute: p.rate(s)})
}

func buildVultr(p *parser, s section) (provider.Provider, error) {
	return vultr.New(vultr.Options{Token: p.token(s, "VULTR_KEY"), URL: p.url(s), RequestsPerMinute: p.rate(s)})
}

func buildPowerDNS(p *parser, s section) (provider.Provider, error) {
	p.Require(s.node, s.Fields, "url", `"http://192.0.2.53:8081"`)
	return powerdns.New(powerdns.Options{Token: p.token(s, "PDNS_KEY"), URL: p.url(s), Server: p.text(s.Get("serverID"), s.what+".serverID", "")})
}

func buildRoute53(p *parser, s section) (provider.Provider, error) {
	return route53.New(route53.Options{
		Profile:           p.text(s.Get("profile"), s.what+".profile", ""),
		AccessKeyID:       p.credential(s.Get("accessKeyID"), s.what+".accessKeyID"),
		SecretAccessKey:   p.credential(s.Get("secretAccessKey"), s.what+".secretAccessKey"),
		Private:           p.Bool(s.Get("private"), s.what+".private", false),
		ZoneIDs:           p.zoneIDs(s, "zoneIDs"),
		URL:               p.url(s),
		RequestsPerMinute: p.rate(s),
	})
}

func buildGoogle(p *parser, s section) (provider.Provider, error) {
	return google.New(google.Options{
		Project:           p.text(p.Require(s.node, s.Fields, "project", "my-project"), s.what+".project", ""),
		Credentials:       p.credential(s.Get("credentials"), s.what+".credentials"),
		Private:           p.Bool(s.Get("private"), s.what+".private", false),
		ZoneNames:         p.zoneIDs(s, "zoneNames"),
		URL:               p.url(s),
		RequestsPerMinute: p.rate(s),
	})
}

func buildRFC2136(p *parser, s section) (provider.Provider, error) {
	options := rfc2136.Options{Server: p.text(p.Require(s.node, s.Fields, "server", `"192.0.2.53:53"`), s.what+".server", "")}
	node, what := s.Get("tsig"), s.what+".tsig"
	if tsig, ok := p.Fields(node, what, tsigKeys...); ok {
		options.KeyName = p.text(p.Require(node, tsig, "name", "zonegate"), what+".name", "")
		options.Algorithm = p.text(tsig.Get("algorithm"), what+".algorithm", "")
		options.Secret = p.credential(p.Require(node, tsig, "secret", "{env: TSIG_SECRET}"), what+".secret")
	}
	return rfc2136.New(options)
}

func buildZonefile(p *parser, s section) (provider.Provider, error) {
	dir := p.text(s.Get("dir"), s.what+".dir", defaultZoneDir)
	place, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if other, taken := p.zoneDirs[place]; taken {
		return nil, fmt.Errorf("%s writes to %s too, and each would undo the other; give each its own dir", other, dir)
	}
	p.zoneDirs[place] = s.what
	return zonefile.New(dir), nil
}
