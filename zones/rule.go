package zones

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"gopkg.in/yaml.v3"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// Rule is one entry under "discover:". It publishes the hosts that matching objects declare.
type Rule struct {
	Kind Kind
	// Namespace and Class match anything when empty.
	Namespace, Class string
	// Target, if not nil, is published in place of each object's own address.
	Target *Address
	// Internal asks for a Node's internal addresses, or a Service's cluster IPs.
	Internal  bool
	TTL       uint32
	Providers Horizon
	// Silence lists the warnings that are not given for what the rule discovers.
	Silence []record.Code
	Team    string
	At      record.Position

	proxied             record.Switch
	labels, annotations labels.Selector
}

// Selects reports whether the rule's selectors match an object's labels and annotations.
func (r *Rule) Selects(objectLabels, annotations map[string]string) bool {
	return (r.labels == nil || r.labels.Matches(labels.Set(objectLabels))) &&
		(r.annotations == nil || r.annotations.Matches(labels.Set(annotations)))
}

// Address is where a name should lead: to the WAN IP, to IP addresses or to another host.
type Address struct {
	WAN  bool
	IPs  []netip.Addr
	Host record.Name
}

// ParseAddress reads "wan", a host name, or IP addresses separated by commas.
func ParseAddress(text string) (*Address, error) {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "wan") {
		return &Address{WAN: true}, nil
	}
	var address Address
	for part := range strings.SplitSeq(text, ",") {
		if ip, err := netip.ParseAddr(strings.TrimSpace(part)); err == nil && ip.Zone() == "" {
			address.IPs = append(address.IPs, ip.Unmap())
		}
	}
	if len(address.IPs) == strings.Count(text, ",")+1 {
		return &address, nil
	}
	host, err := record.ParseName(text)
	if err != nil || host.Parent() == "" || host.IsWildcard() || strings.Trim(text, "0123456789.") == "" {
		return nil, fmt.Errorf("%.80q is not wan, a full host name or a list of IP addresses", text)
	}
	return &Address{Host: host}, nil
}

var ruleKeys = []string{"kind", "namespace", "class", "labels", "annotations", "address", "target", "ttl", "providers", "note"}

var meaninglessKeys = map[Kind][]string{Node: {"namespace", "class"}, DNSEndpoint: {"class", "target"}, Challenge: {"class", "target"}}

func (p teamParser) parseRule(node *yaml.Node, zone record.Name, inherited defaults) *Rule {
	rule := &Rule{TTL: inherited.ttl.seconds, Silence: inherited.silence, Team: p.file.team, At: p.At(node), proxied: inherited.proxied}
	fields, ok := p.Fields(node, "the discovery rule for "+string(zone), ruleKeys...)
	if !ok {
		return rule
	}
	rule.Kind, _ = yamlfile.Choice(p.Doc, p.Require(node, fields, "kind", "Ingress"), "kind", discoveredKinds...)
	rule.Namespace, _ = yamlfile.Scalar(p.Doc, fields.Get("namespace"), "namespace", namespaceWord.parse)
	if rule.Namespace == AllNamespaces {
		rule.Namespace = ""
	}
	rule.Class, _ = p.Text(fields.Get("class"), "class")
	rule.labels, _ = yamlfile.Scalar(p.Doc, fields.Get("labels"), "labels", parseSelector)
	rule.annotations, _ = yamlfile.Scalar(p.Doc, fields.Get("annotations"), "annotations", parseSelector)
	rule.Target, _ = yamlfile.Scalar(p.Doc, fields.Get("target"), "target", ParseAddress)
	rule.Providers = parseProviders(p.Doc, fields.Get("providers"))
	if own, ok := yamlfile.Scalar(p.Doc, fields.Get("ttl"), "ttl", record.ParseTTL); ok {
		rule.TTL = own
	}
	p.Note(fields.Get("note"), "note")
	if rule.Kind == "" {
		return rule
	}
	rule.Internal = p.parseInternal(fields.Get("address"), rule.Kind)
	for _, key := range meaninglessKeys[rule.Kind] {
		if node := fields.Get(key); node != nil {
			p.Errorf(node, "%q means nothing in a rule for %s objects; remove it", key, rule.Kind)
		}
	}
	return rule
}

func parseSelector(text string) (labels.Selector, error) {
	const maxSelector = 4096
	if len(text) > maxSelector {
		return nil, errors.New("the selector is too long")
	}
	selector, err := labels.Parse(text)
	if err != nil {
		return nil, fmt.Errorf(`%.80q is not a selector; write it like "dns=public,tier in (web,api)"`, text)
	}
	return selector, nil
}
