package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// irDefaultTTL is what DNSControl gives a record that has no TTL. Without --raw it has done so already.
const irDefaultTTL = 300

// untaggedHorizon names the horizon of a zone's view that has no tag, when the zone has other views.
const untaggedHorizon = "default"

// DNSControlOptions say how to read the JSON that "dnscontrol print-ir" prints.
type DNSControlOptions struct {
	// Zone is the only zone to read, or "" for all.
	Zone record.Name
	// Tag, if not nil, is the split-horizon tag of the only view to read. A view with no tag has "".
	Tag *string
	// TTL, if not nil, is for the records that give none.
	TTL *uint32
}

// ReadDNSControl reads the JSON that "dnscontrol print-ir" prints, with or without --raw. A zone with
// split horizons gives a Zone for each view, whose Horizon is the view's tag.
func ReadDNSControl(path string, options DNSControlOptions) (*Reading, error) {
	data, err := loadFile(path)
	if err != nil {
		return nil, err
	}
	config, line, err := parseIR(path, data)
	if err != nil {
		return nil, err
	}
	at := record.Position{File: path, Line: line}
	reading := new(Reading)
	views, err := config.views(at, reading)
	if err != nil {
		return nil, err
	}
	ttl := uint32(irDefaultTTL)
	if options.TTL != nil {
		ttl = *options.TTL
	}
	raw := config.showsRaw()
	for _, view := range views {
		if options.Zone != "" && view.name != options.Zone || options.Tag != nil && view.tag != *options.Tag {
			continue
		}
		reader := &irReader{
			zone:       &Zone{Name: view.name, Horizon: view.horizon},
			domain:     view.domain,
			providers:  config.providersOf(view.domain),
			at:         at,
			defaultTTL: ttl,
			raw:        raw,
		}
		reading.add(reader.read(), nil)
	}
	if options.Zone != "" && len(reading.Zones) == 0 {
		return nil, fmt.Errorf("%s does not hold that zone, or not with that tag", path)
	}
	return reading, nil
}

// irView is a zone as one D() declares it. A zone with split horizons has several, which differ in their tags.
type irView struct {
	domain       *irDomain
	name         record.Name
	tag, horizon string
}

// views lists the domains. One whose name is not a zone's is a failure of the reading.
func (c *irConfig) views(at record.Position, reading *Reading) ([]irView, error) {
	var views []irView
	tags := map[record.Name][]string{}
	for _, domain := range c.Domains {
		if domain == nil {
			continue
		}
		text, tag, _ := strings.Cut(domain.Name, "!")
		tag = cmp.Or(domain.Tag, tag, domain.Meta["dnscontrol_tag"])
		name, err := record.ParseName(text)
		if err != nil {
			reading.add(nil, fmt.Errorf("%s: the domain %.80q is not a zone's name: %w", at, text, err))
			continue
		}
		if slices.Contains(tags[name], cmp.Or(tag, untaggedHorizon)) {
			return nil, fmt.Errorf("%s: the domain %s is declared twice; give each D() of it a tag of its own, or use D_EXTEND()", at, name)
		}
		tags[name] = append(tags[name], cmp.Or(tag, untaggedHorizon))
		views = append(views, irView{domain: domain, name: name, tag: tag, horizon: tag})
	}
	for i, view := range views {
		if view.tag == "" && len(tags[view.name]) > 1 {
			views[i].horizon = untaggedHorizon
		}
	}
	return views, nil
}

func (c *irConfig) providersOf(domain *irDomain) []irProvider {
	return slices.DeleteFunc(slices.Clone(c.Providers), func(provider irProvider) bool {
		_, used := domain.Providers[provider.Name]
		return !used
	})
}

// showsRaw reports whether the IR has something that is gone unless it was printed with --raw. Nothing proves the opposite.
func (c *irConfig) showsRaw() bool {
	return slices.ContainsFunc(c.Domains, func(domain *irDomain) bool {
		return domain != nil && slices.ContainsFunc(domain.Records, func(text irText) bool {
			rec, err := text.decode()
			return err == nil && (rec.TTL == 0 || rec.Type == irImportTransform)
		})
	})
}
