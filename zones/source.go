package zones

import (
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/zonegate/zonegate/zones/yamlfile"
)

// Source is what "from:" names: the WAN IP, or else an object or some Nodes.
type Source struct {
	WAN    bool
	Object ObjectRef
	// Internal asks for a Node's internal addresses, or a Service's cluster IPs.
	Internal bool

	labels labels.Selector
}

// IsNodes reports whether the source is all the Nodes that it selects.
func (s Source) IsNodes() bool { return s.Object == ObjectRef{Kind: Node} }

// Selects reports whether the source's selector matches a Node's labels.
func (s Source) Selects(nodeLabels map[string]string) bool {
	return s.labels == nil || s.labels.Matches(labels.Set(nodeLabels))
}

func (s Source) String() string {
	if s.WAN {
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
	parts := strings.Split(strings.ToLower(strings.TrimSpace(text)), "/")
	switch {
	case len(parts) == 1 && parts[0] == "wan":
		return Source{WAN: true}, nil
	case len(parts) == 1 && parts[0] == "nodes":
		return Source{Object: ObjectRef{Kind: Node}}, nil
	case len(parts) == 2 && parts[0] == "node" && objectName.MatchString(parts[1]):
		return Source{Object: ObjectRef{Kind: Node, Name: parts[1]}}, nil
	}
	for _, kind := range followedKinds {
		if len(parts) == 3 && strings.EqualFold(parts[0], string(kind)) && objectName.MatchString(parts[1]) && objectName.MatchString(parts[2]) {
			return Source{Object: ObjectRef{kind, parts[1], parts[2]}}, nil
		}
	}
	return Source{}, fmt.Errorf("%.80q is not a source; write wan, nodes, node/NAME or KIND/NAMESPACE/NAME, "+
		"where KIND is service, ingress, gateway, httproute, grpcroute or tlsroute", text)
}

// narrowSource reads the record keys that qualify "from". The source is nil if the record has none.
func (p teamParser) narrowSource(source *Source, fields yamlfile.Fields) {
	if source == nil {
		source = &Source{}
	} else if *source == (Source{}) {
		return // "from" itself is at fault
	}
	source.Internal = p.parseInternal(fields.Get("address"), source.Object.Kind)
	if node := fields.Get("labels"); node != nil && !source.IsNodes() {
		p.Errorf(node, `"labels" goes only with from: nodes; remove it`)
	} else {
		source.labels, _ = yamlfile.Scalar(p.Doc, node, "labels", parseSelector)
	}
}

var addressChoices = []string{"external", "internal"}

func (p teamParser) parseInternal(node *yaml.Node, kind Kind) bool {
	if node != nil && kind != Node && kind != Service {
		p.Errorf(node, `"address" chooses among the addresses of Nodes or a Service, and goes with nothing else; remove it`)
		return false
	}
	choice, _ := yamlfile.Choice(p.Doc, node, "address", addressChoices...)
	return choice == "internal"
}
