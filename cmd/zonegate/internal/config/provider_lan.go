package config

import (
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/adguard"
	"github.com/zonegate/zonegate/reconcile/provider/pihole"
)

var passwordSetting = setting{key: "password", schema: credentialSchema().About("The web interface's password. Leave it out if there is none.")}

var piholeType = providerType{
	about:    "The local DNS records of Pi-hole 6.",
	overlay:  true,
	settings: []setting{urlSetting.asRequired(), passwordSetting},
	build:    buildPihole,
}

var adguardType = providerType{
	about:   "The DNS rewrites of AdGuard Home.",
	overlay: true,
	settings: []setting{
		urlSetting.asRequired(),
		{key: "username", schema: textSchema().About("The user name that goes with the password.")},
		passwordSetting,
	},
	build: buildAdGuard,
}

func (p *parser) password(s section) provider.Credential {
	return p.credential(s.Get("password"), s.what+".password")
}

func buildPihole(p *parser, s section) (provider.Provider, error) {
	p.Require(s.node, s.Fields, "url", `"http://192.0.2.53"`)
	return pihole.New(pihole.Options{URL: p.url(s), Password: p.password(s)})
}

func buildAdGuard(p *parser, s section) (provider.Provider, error) {
	p.Require(s.node, s.Fields, "url", `"http://192.0.2.54"`)
	return adguard.New(adguard.Options{URL: p.url(s), Username: p.text(s.Get("username"), s.what+".username", ""), Password: p.password(s)})
}
