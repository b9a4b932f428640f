package importer

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
)

// octoProcessor is a step that octoDNS takes between reading a zone's files and planning.
type octoProcessor struct {
	at record.Position
	// apply does to a record what the step does. An error is the reason to skip the record. It may be nil.
	apply func(*octoRecord) error
	// caveat tells what the step does that the import does not. It may be "".
	caveat string
}

const keepShared = "keep the zone shared, as an exclusive one would delete them"

// octoValuePlaceholder matches whatever the Templating processor would fill in, which includes the user's own words.
var octoValuePlaceholder = regexp.MustCompile(`\{[^{}]*\}`)

// processors returns a zone's processors in the order in which they run.
func (c *octoConfig) processors(zone *yaml.Node) []octoProcessor {
	manager := c.get(c.root, "manager")
	var processors []octoProcessor
	for _, name := range slices.Concat(c.list(manager, "processors"), c.list(zone, "processors"), c.list(manager, "post_processors")) {
		processors = append(processors, c.processor(name))
	}
	if c.flag(manager, "include_meta", false) {
		processors = append(processors, octoProcessor{at: c.in.at(manager), caveat: "include_meta adds the TXT octodns-meta, which is not imported"})
	}
	return processors
}

func (c *octoConfig) processor(name string) octoProcessor {
	settings, class := c.definition("processors", name)
	if settings == nil {
		c.failAt(c.root, `the processor %s is not defined under "processors"`, name)
		return octoProcessor{}
	}
	p := octoProcessor{at: c.in.at(settings)}
	title := fmt.Sprintf("the processor %s (%s)", name, class)
	if keeps := c.filter(settings, class); keeps != nil {
		p.caveat = title + " makes octoDNS leave some live records alone; " + keepShared
		p.apply = func(rec *octoRecord) error {
			if keeps(rec) {
				return nil
			}
			return fmt.Errorf("%s filters it out, so octoDNS does not publish it", title)
		}
		return p
	}
	switch class {
	case "IgnoreRootNsFilter", "ExcludeRootNsChanges", "TtlRestrictionFilter", "SpfDnsLookupProcessor":
		// These only check records, or concern the apex NS, which is the provider's.
	case "EnsureTrailingDots":
		// A target with a dot in it is read as a full name anyway, and one without gets a note.
	case "TtlClampProcessor":
		least, most := c.seconds(settings, "min_ttl", 300), c.seconds(settings, "max_ttl", 86400)
		p.apply = func(rec *octoRecord) error {
			if ttl := min(max(rec.TTL, least), most); ttl != rec.TTL && !rec.AutoTTL && rec.aliases == nil {
				rec.notes = append(rec.notes, fmt.Sprintf("%s changes its TTL from %d to %d, which is imported", title, rec.TTL, ttl))
				rec.TTL = ttl
			}
			return nil
		}
	case "Templating":
		p.apply = func(rec *octoRecord) error {
			if slices.ContainsFunc(rec.Values, octoValuePlaceholder.MatchString) {
				return fmt.Errorf("%s fills in a part of it; write the value out", title)
			}
			return nil
		}
	case "AcmeManagingProcessor", "AcmeMangingProcessor":
		p.caveat = title + ` adds the value "*octoDNS*" to each _acme-challenge TXT of the files, which is not imported, and leaves other live ones alone; ` + keepShared
	case "OwnershipProcessor":
		p.caveat = title + " adds TXT markers, which are not imported, and leaves live records without one alone; " + keepShared
	case "MetaProcessor":
		p.caveat = title + " adds a TXT about each run, which is not imported"
	default:
		p.caveat = title + " may add, change or remove records, and is not applied: the records are as in the files. Before you merge, check that the plan only adopts"
	}
	return p
}

// filter returns the test of a processor that keeps some records and removes others, or nil for any other class.
func (c *octoConfig) filter(settings *yaml.Node, class string) func(*octoRecord) bool {
	if class == "ZoneNameFilter" {
		return func(rec *octoRecord) bool { return !strings.HasSuffix(rec.label(), string(rec.zone)) }
	}
	subject, allows := strings.CutSuffix(class, "AllowlistFilter")
	listKey := "allowlist"
	if !allows {
		subject, listKey = strings.TrimSuffix(class, "RejectlistFilter"), "rejectlist"
	}
	var listed func(*octoRecord) bool
	switch subject {
	case "Type":
		types := c.list(settings, listKey)
		listed = func(rec *octoRecord) bool { return slices.Contains(types, string(rec.Type)) }
	case "Name":
		matches := c.patterns(settings, listKey)
		listed = func(rec *octoRecord) bool { return matches(rec.label()) }
	case "Value":
		matches := c.patterns(settings, listKey)
		listed = func(rec *octoRecord) bool {
			return slices.ContainsFunc(rec.Values, func(value string) bool { return matches(strings.ReplaceAll(value, ";", `\;`)) })
		}
	case "NetworkValue":
		matches := c.networks(settings, listKey)
		return func(rec *octoRecord) bool {
			return rec.Type != record.A && rec.Type != record.AAAA || slices.ContainsFunc(rec.Values, matches) == allows
		}
	default:
		return nil
	}
	return func(rec *octoRecord) bool { return listed(rec) == allows }
}

// patterns reads a list of exact texts and of regular expressions between slashes.
func (c *octoConfig) patterns(settings *yaml.Node, key string) func(string) bool {
	var patterns []*regexp.Regexp
	for _, item := range c.list(settings, key) {
		expression := "^" + regexp.QuoteMeta(item) + "$"
		if len(item) > 1 && item[0] == '/' {
			expression = item[1 : len(item)-1]
		}
		pattern, err := regexp.Compile(expression)
		if err != nil {
			c.failAt(settings, "a pattern of the %s cannot be read (%v), so what octoDNS publishes is not known; --from provider imports the zone as it is served", key, err)
			continue
		}
		patterns = append(patterns, pattern)
	}
	return func(text string) bool {
		return slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(text) })
	}
}

// networks reads a list of networks, in which an address stands for itself.
func (c *octoConfig) networks(settings *yaml.Node, key string) func(string) bool {
	var networks []netip.Prefix
	for _, item := range c.list(settings, key) {
		if address, err := netip.ParseAddr(item); err == nil {
			networks = append(networks, netip.PrefixFrom(address, address.BitLen()))
			continue
		}
		network, err := netip.ParsePrefix(item)
		if err != nil {
			c.failAt(settings, "the %s takes networks such as 10.0.0.0/8", key)
		}
		networks = append(networks, network)
	}
	return func(value string) bool {
		address, err := netip.ParseAddr(value)
		return err == nil && slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) })
	}
}
