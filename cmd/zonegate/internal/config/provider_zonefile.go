package config

import (
	"fmt"
	"path/filepath"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/zonefile"
)

const defaultZoneDir = "dns-out"

var zonefileType = providerType{
	about: "Zone files in a directory.",
	settings: []setting{
		{key: "dir", schema: textSchema().About("Where the zone files are written. The default is dns-out.")},
	},
	build: buildZonefile,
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
