package zones

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// maxSources bounds a list under "from".
const maxSources = 32

// Source is what "from:" names: the WAN IP, or else an object or some Nodes. If "from" is a list, the fields are those
// of its first item, and Members has all of them.
type Source struct {
	WAN    bool
	Object ObjectRef
	// Internal asks for a Node's internal addresses, or a Service's cluster IPs.
	Internal bool
	// Suffix, if it is given, puts another host in the WAN's IPv6 network.
	Suffix Suffix

	labels labels.Selector
	// others holds the further items of a list. It is a pointer so that a Source stays comparable.
	others *[]Source
}

// Members returns the sources whose addresses are joined. That is the source itself unless "from" is a list, and none for nil.
func (s *Source) Members() []Source {
	if s == nil {
		return nil
	}
	first := *s
	first.others = nil
	if s.others == nil {
		return []Source{first}
	}
	return append([]Source{first}, *s.others...)
}

// Objects returns what the source reads in clusters. The source may be nil.
func (s *Source) Objects() []ObjectRef {
	var refs []ObjectRef
	for _, member := range s.Members() {
		if !member.WAN {
			refs = append(refs, member.Object)
		}
	}
	return refs
}

// IsNodes reports whether the source is all the Nodes that it selects.
func (s Source) IsNodes() bool { return s.Object.Kind == Node && s.Object.Name == "" }

// Selects reports whether the source's selector matches a Node's labels.
func (s Source) Selects(nodeLabels map[string]string) bool {
	return s.labels == nil || s.labels.Matches(labels.Set(nodeLabels))
}

func (s Source) String() string {
	var texts []string
	for _, member := range s.Members() {
		texts = append(texts, member.ownText())
	}
	return strings.Join(texts, ", ")
}

func (s Source) ownText() string {
	switch {
	case s.WAN && s.Suffix.IsGiven():
		return "wan with " + s.Suffix.String()
	case s.WAN:
		return "wan"
	}
	text := s.Object.String()
	if s.labels != nil && !s.labels.Empty() {
		text += " with " + s.labels.String()
	}
	if s.Internal {
		text += " (internal)"
	}
	return text
}

func parseSource(text string) (Source, error) {
	rest := strings.ToLower(strings.TrimSpace(text))
	if rest == "wan" {
		return Source{WAN: true}, nil
	}
	cluster := Home
	if name, after, placed := strings.Cut(rest, ":"); placed && clusterWord.pattern().MatchString(name) {
		cluster, _ = ParseClusterName(name) // it has just been matched
		rest = strings.TrimSpace(after)
	}
	parts := strings.Split(rest, "/")
	switch {
	case len(parts) == 1 && parts[0] == "nodes":
		return Source{Object: ObjectRef{Cluster: cluster, Kind: Node}}, nil
	case len(parts) == 2 && parts[0] == "node" && objectName().MatchString(parts[1]):
		return Source{Object: ObjectRef{Cluster: cluster, Kind: Node, Name: parts[1]}}, nil
	}
	var kinds []string
	for _, kind := range followedKinds {
		if len(parts) == 3 && strings.EqualFold(parts[0], string(kind)) && objectName().MatchString(parts[1]) && objectName().MatchString(parts[2]) {
			return Source{Object: ObjectRef{Cluster: cluster, Kind: kind, Namespace: parts[1], Name: parts[2]}}, nil
		}
		kinds = append(kinds, strings.ToLower(string(kind)))
	}
	return Source{}, fmt.Errorf("%.80q is not a source; write wan, nodes, node/NAME or KIND/NAMESPACE/NAME, "+
		"where KIND is one of %s; for another cluster, put its name and a colon in front", text, strings.Join(kinds, ", "))
}

// parseFrom reads "from", which is nil if the record has none, and the keys that qualify it.
func (p teamParser) parseFrom(rec *Record, node *yaml.Node, fields yamlfile.Fields) {
	before := p.Errors()
	members := yamlfile.Scalars(p.Doc, node, "from", parseSource)
	switch {
	case p.Errors() > before:
		rec.From = &Source{}
		return
	case node != nil && len(members) == 0:
		p.Errorf(node, "the list of sources is empty; to delete the record, remove it from the file")
		rec.From = &Source{}
		return
	case len(members) > maxSources:
		p.Errorf(node, "a record can follow %d sources, not %d", maxSources, len(members))
	}
	p.narrowSources(members, fields)
	if node == nil {
		return
	}
	rec.From = &members[0]
	if len(members) > 1 {
		rec.From.others = new(slices.Clone(members[1:]))
	}
	if err := settleType(rec, members); err != nil {
		p.Errorf(node, "%v", err)
	}
}

// settleType checks a record's type against its sources, and gives it one where they allow no other.
func settleType(rec *Record, members []Source) error {
	hasSuffix := slices.ContainsFunc(members, func(s Source) bool { return s.Suffix.IsGiven() })
	onlyWAN, givesIPs := len(members) == 1 && members[0].WAN, rec.Type == "" || rec.Type == record.A || rec.Type == record.AAAA
	switch {
	case hasSuffix && rec.Type == "":
		rec.Type = record.AAAA
	case hasSuffix && rec.Type != record.AAAA:
		return fmt.Errorf(`"suffix" gives an AAAA record, not %s`, rec.Type)
	case onlyWAN && rec.Type == "":
		rec.Type = record.A
	case onlyWAN && !givesIPs:
		return fmt.Errorf("the WAN IP gives an A or AAAA record, not %s", rec.Type)
	case len(members) > 1 && !givesIPs:
		return fmt.Errorf("several sources give A and AAAA records, not %s; leave the type out", rec.Type)
	case rec.Type != "" && !rec.Type.IsAddress():
		return fmt.Errorf("an object's address gives an A, AAAA, CNAME or ALIAS record, not %s; leave the type out", rec.Type)
	}
	return nil
}

// narrowSources gives the record's keys that qualify "from" to those of its sources that they go with.
func (p teamParser) narrowSources(members []Source, fields yamlfile.Fields) {
	var addressed Kind
	for _, member := range members {
		if hasInternal(member.Object.Kind) {
			addressed = member.Object.Kind
		}
	}
	internal := p.parseInternal(fields.Get("address"), addressed)

	var selector labels.Selector
	if node := fields.Get("labels"); node != nil && !slices.ContainsFunc(members, Source.IsNodes) {
		p.Errorf(node, `"labels" goes only with from: nodes; remove it`)
	} else {
		selector, _ = yamlfile.Scalar(p.Doc, node, "labels", parseSelector)
	}

	var suffix Suffix
	if node := fields.Get("suffix"); node != nil && !slices.ContainsFunc(members, func(s Source) bool { return s.WAN }) {
		p.Errorf(node, `"suffix" goes only with from: wan; remove it`)
	} else {
		suffix, _ = yamlfile.Scalar(p.Doc, node, "suffix", parseSuffix)
	}

	for i := range members {
		member := &members[i]
		member.Internal = internal && hasInternal(member.Object.Kind)
		if member.IsNodes() {
			member.labels = selector
		}
		if member.WAN {
			member.Suffix = suffix
		}
	}
}

var addressChoices = []string{"external", "internal"}

func hasInternal(kind Kind) bool { return kind == Node || kind == Service }

func (p teamParser) parseInternal(node *yaml.Node, kind Kind) bool {
	if node != nil && !hasInternal(kind) {
		p.Errorf(node, `"address" chooses among the addresses of Nodes or a Service, and goes with nothing else; remove it`)
		return false
	}
	choice, _ := yamlfile.Choice(p.Doc, node, "address", addressChoices...)
	return choice == "internal"
}
