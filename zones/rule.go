package zones

import (
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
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
	// TargetFrom, if not nil, is the source whose address is published instead. If it names no cluster, it is in the object's own.
	TargetFrom *Source
	// Gateway, if it has a name, is the only one through which routes are published.
	Gateway ObjectRef
	// Clusters lists where it looks. It has at least one.
	Clusters []ClusterName
	// Internal asks for a Node's internal addresses, or a Service's cluster IPs.
	Internal  bool
	TTL       uint32
	Providers Horizon
	// Silence lists the warnings that are not given for what the rule discovers.
	Silence []record.Code
	Team    string
	At      record.Position

	proxied record.Switch
	// targetPlaced is true if the target names its cluster.
	targetPlaced        bool
	labels, annotations labels.Selector
}

// Selects reports whether the rule's selectors match an object's labels and annotations.
func (r *Rule) Selects(objectLabels, annotations map[string]string) bool {
	return (r.labels == nil || r.labels.Matches(labels.Set(objectLabels))) &&
		(r.annotations == nil || r.annotations.Matches(labels.Set(annotations)))
}

// Same reports whether two rules say the same, wherever they stand in their files.
func (r *Rule) Same(other *Rule) bool {
	moved := *r
	moved.At = other.At
	return reflect.DeepEqual(&moved, other)
}

// reads returns what the rule reads in each of its clusters: its objects, with no name, and its target's source.
func (r *Rule) reads() []ObjectRef {
	var refs []ObjectRef
	for _, cluster := range r.Clusters {
		refs = append(refs, ObjectRef{Cluster: cluster, Kind: r.Kind, Namespace: r.Namespace})
		refs = append(refs, r.TargetIn(cluster).Objects()...)
	}
	return refs
}

// TargetIn returns TargetFrom for the objects of one cluster.
func (r *Rule) TargetIn(cluster ClusterName) *Source {
	if r.TargetFrom == nil || r.targetPlaced {
		return r.TargetFrom
	}
	source := *r.TargetFrom
	source.Object.Cluster = cluster
	return &source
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

var ruleKeys = []string{"kind", "namespace", "clusters", "class", "gateway", "labels", "annotations", "address", "target", "ttl", "proxied", "providers", "note"}

var meaninglessKeys = map[Kind][]string{
	Node: {"namespace", "class"}, IstioGateway: {"class"}, VirtualService: {"class"},
	DNSEndpoint: {"class", "target"}, Challenge: {"class", "target", "proxied"},
}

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
	rule.Clusters = p.parseClusters(fields.Get("clusters"))
	rule.Gateway, _ = yamlfile.Scalar(p.Doc, fields.Get("gateway"), "gateway", parseGateway)
	p.parseTarget(rule, fields.Get("target"))
	if own := fields.Get("proxied"); own != nil {
		rule.proxied = record.SwitchOf(p.Bool(own, "proxied", false))
	}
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
	if node := fields.Get("gateway"); node != nil && !rule.Kind.IsRoute() {
		p.Errorf(node, `"gateway" chooses among the Gateways of a route, and means nothing for %s objects; remove it`, rule.Kind)
	}
	return rule
}

func (p teamParser) parseClusters(node *yaml.Node) []ClusterName {
	before := p.Errors()
	clusters := yamlfile.Scalars(p.Doc, node, "clusters", ParseClusterName)
	if len(clusters) == 0 && node != nil && p.Errors() == before {
		p.Errorf(node, `the list of clusters is empty; name some, or remove "clusters" to read the home cluster`)
	}
	if len(clusters) == 0 {
		return []ClusterName{Home}
	}
	slices.Sort(clusters)
	return slices.Compact(clusters)
}

// parseTarget reads an address, or a source other than the WAN IP. No address has a "/" or ends in the single label "nodes".
func (p teamParser) parseTarget(rule *Rule, node *yaml.Node) {
	text, _ := p.Text(node, "target")
	text = strings.ToLower(strings.TrimSpace(text))
	if !strings.Contains(text, "/") && text != "nodes" && !strings.HasSuffix(text, ":nodes") {
		rule.Target, _ = yamlfile.Scalar(p.Doc, node, "target", ParseAddress)
		return
	}
	if source, ok := yamlfile.Scalar(p.Doc, node, "target", parseSource); ok {
		rule.TargetFrom, rule.targetPlaced = &source, strings.Contains(text, ":")
	}
}

func parseGateway(text string) (ObjectRef, error) {
	namespace, name, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "/")
	if !objectName().MatchString(namespace) || !objectName().MatchString(name) {
		return ObjectRef{}, fmt.Errorf("%.80q does not name a Gateway; write NAMESPACE/NAME, such as infra/external", text)
	}
	return ObjectRef{Kind: Gateway, Namespace: namespace, Name: name}, nil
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
