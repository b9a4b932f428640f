package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// octoRoute53Alias is the type of a record whose values are Route 53's alias sets at one name.
const octoRoute53Alias = "Route53Provider/ALIAS"

// octoServiceDomains are those in which octoDNS takes an alias's target as a full name. Any other is in the zone.
var octoServiceDomains = []string{"amazonaws.com.", "cloudfront.net.", "elasticbeanstalk.com.", "awsglobalaccelerator.com."}

func (rec *octoRecord) parseAliases(fields yamlfile.Fields) error {
	items, err := octoValueNodes(fields)
	if err != nil {
		return err
	}
	for _, item := range items {
		alias, err := rec.parseAlias(item)
		if err != nil {
			return fmt.Errorf("in the alias's value, %w", err)
		}
		// An A and its AAAA twin are one record here. An alias of any other type must be listed by itself.
		alias.Joined = alias.isAddress() && slices.ContainsFunc(rec.aliases, route53Alias.isAddress)
		rec.aliases = append(rec.aliases, alias)
	}
	return nil
}

func (a route53Alias) isAddress() bool { return a.Type == record.A || a.Type == record.AAAA }

// parseAlias leaves evaluate-target-health out, as adopting a live alias keeps it.
func (rec *octoRecord) parseAlias(node *yaml.Node) (route53Alias, error) {
	fields, err := octoFields(node, "the value")
	if err != nil {
		return route53Alias{}, err
	}
	typ, typeErr := octoText(fields.Get("type"), "type")
	name, nameErr := octoOptionalText(fields.Get("name"), "name")
	zoneID, idErr := octoOptionalText(fields.Get("hosted-zone-id"), "hosted-zone-id")
	if err := errors.Join(typeErr, nameErr, idErr); err != nil {
		return route53Alias{}, err
	}
	// Only a service's alias may have a hosted zone id.
	service := zoneID != "" || slices.ContainsFunc(octoServiceDomains, func(domain string) bool { return strings.Contains(name, domain) })
	if !service {
		name = strings.TrimPrefix(name+"."+rec.zone.FQDN(), ".")
	}
	target, err := record.ParseName(name)
	if err != nil {
		return route53Alias{}, fmt.Errorf("the name is not valid: %w", err)
	}
	return route53Alias{Name: rec.Name, Type: record.Type(strings.ToUpper(typ)), Target: target.FQDN(), ZoneID: zoneID, At: rec.At}, nil
}
