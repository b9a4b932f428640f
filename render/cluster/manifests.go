package cluster

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/textfile"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

const maxManifestBytes = 256 << 20

// LoadManifests reads a file with ParseManifests.
func LoadManifests(path string) (render.Cluster, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read manifests: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxManifestBytes+1))
	if err != nil {
		return nil, fmt.Errorf("read manifests: %w", err)
	}
	return ParseManifests(path, data)
}

// ParseManifests reads objects as kubectl prints them, in YAML or JSON; name is the file's, for errors.
// The file stands for the whole cluster, so every supported kind is known in the result, and anything that
// looks like a failed or partial export is an error. Other kinds are ignored.
func ParseManifests(name string, data []byte) (render.Cluster, error) {
	if len(data) > maxManifestBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", name, maxManifestBytes>>20)
	}
	text, refusal := textfile.Decode(name, data)
	if refusal != nil {
		return nil, refusal
	}
	text = text.WithLF()
	m := manifests{name: name, objects: map[zones.ObjectRef]manifestObject{}}
	decoder := yaml.NewDecoder(bytes.NewReader(text.Data))
	empty := true
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			if refusal := yamlfile.CheckEncoding(text, nil); refusal != nil {
				return nil, refusal
			}
			return nil, m.yamlError(1, err)
		}
		if refusal := yamlfile.CheckEncoding(text, &document); refusal != nil {
			return nil, refusal
		}
		if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
			continue
		}
		empty = false
		if err := m.read(document.Content[0], nil); err != nil {
			return nil, err
		}
	}
	if empty {
		return nil, m.errorf(1, "the file is empty; for a cluster with no objects, write {kind: List, items: []}")
	}
	return m.snapshot(), nil
}

type manifests struct {
	name    string
	objects map[zones.ObjectRef]manifestObject
}

type manifestObject struct {
	*render.Object
	line int
	// rank is the place of its API group among those of its kind.
	rank int
}

// header is what tells objects and lists apart.
type header struct {
	APIVersion string    `yaml:"apiVersion"`
	Kind       string    `yaml:"kind"`
	Metadata   yaml.Node `yaml:"metadata"`
	Items      yaml.Node `yaml:"items"`
}

// read takes a document, or an item of list.
func (m *manifests) read(node *yaml.Node, list *header) error {
	if node.Kind != yaml.MappingNode {
		return m.errorf(node.Line, "expected a Kubernetes object, as kubectl get -o yaml prints it")
	}
	var h header
	if err := node.Decode(&h); err != nil {
		return m.yamlError(node.Line, err)
	}
	if list != nil && list.Kind != "List" { // the items of an IngressList leave out their type
		h.Kind = cmp.Or(h.Kind, strings.TrimSuffix(list.Kind, "List"))
		h.APIVersion = cmp.Or(h.APIVersion, list.APIVersion)
	}
	element, isList := strings.CutSuffix(h.Kind, "List")
	namesakes := slices.DeleteFunc(zones.Kinds(), func(kind zones.Kind) bool { return kind.Info().APIKind != element })
	switch {
	case h.Kind == "":
		return m.errorf(node.Line, "the object has no kind; was the file cut short?")
	case h.Kind == "Status" || h.Kind == "Table":
		return m.errorf(node.Line, "this is the API server's %s, not objects; use kubectl get -o yaml", h.Kind)
	case len(namesakes) == 0 && h.Kind != "List":
		// Other kinds are skipped. To skip one of ours that is only in the wrong case would delete its records.
		for _, kind := range zones.Kinds() {
			if spelling := kind.Info().APIKind; strings.EqualFold(spelling, element) {
				return m.errorf(node.Line, "there is no kind %s; write %s", element, spelling)
			}
		}
		return nil
	case isList && list != nil:
		return m.errorf(node.Line, "a list inside a list; separate lists with ---")
	case isList:
		return m.readList(node.Line, &h)
	case h.APIVersion == "":
		return m.errorf(node.Line, "the %s has no apiVersion", h.Kind)
	}
	group, _, hasGroup := strings.Cut(h.APIVersion, "/")
	if group == "extensions" { // it served Ingresses with the same fields in older clusters
		group = "networking.k8s.io"
	}
	for _, name := range namesakes {
		groups := name.Info().Groups
		if !hasGroup {
			group = groups[0]
		}
		if slices.Contains(groups, group) {
			return m.readObject(node, kindIn(zones.Home, name, group))
		}
	}
	return nil // a namesake, such as Knative's Service
}

func (m *manifests) readList(line int, list *header) error {
	var metadata struct{ Continue string }
	if err := list.Metadata.Decode(&metadata); err != nil {
		return m.yamlError(line, err)
	}
	if metadata.Continue != "" {
		return m.errorf(line, "the list is only one page of a longer one (metadata.continue is set)")
	}
	if list.Items.Kind != yaml.SequenceNode {
		return m.errorf(cmp.Or(list.Items.Line, line), "items must be a list; write items: [] for none")
	}
	for _, item := range list.Items.Content {
		if err := m.read(item, list); err != nil {
			return err
		}
	}
	return nil
}

func (m *manifests) readObject(node *yaml.Node, k kind) error {
	var decoded map[string]any
	if err := node.Decode(&decoded); err != nil {
		return m.yamlError(node.Line, err)
	}
	object := k.convert(decoded)
	// An unreadable object normally just keeps its records. Without its name and namespace we cannot tell
	// which records those are, so the whole file is refused.
	if object.Ref.Name == "" {
		return m.errorf(node.Line, "the %s needs a metadata.name that is a string", k.Kind)
	}
	var fault string
	root := field{value: decoded, traced: true, fault: &fault}
	root.get("metadata").get("namespace").text() // read only to set fault
	if fault != "" {
		return m.errorf(node.Line, "%s; put it in quotes", fault)
	}
	rank := slices.Index(k.Groups, k.resource.Group)
	first, seen := m.objects[object.Ref]
	switch {
	case !seen || rank < first.rank:
		m.objects[object.Ref] = manifestObject{Object: object, line: node.Line, rank: rank}
	case rank == first.rank && !reflect.DeepEqual(first.Object, object):
		return m.errorf(node.Line, "%s is also at line %d, with other content", object.Ref, first.line)
	}
	return nil
}

func (m *manifests) snapshot() render.Cluster {
	byKind := map[zones.Kind][]*render.Object{}
	for ref, object := range m.objects {
		byKind[ref.Kind] = append(byKind[ref.Kind], object.Object)
	}
	snapshot := render.Cluster{}
	for _, kind := range zones.Kinds() {
		var objects index
		objects.replace(byKind[kind])
		snapshot[kind] = render.Listing{Namespaces: objects.share()}
	}
	return snapshot
}

func (m *manifests) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", m.name, line, fmt.Sprintf(format, args...))
}

// yamlError respells the YAML library's error as file:line, using line where it names none.
func (m *manifests) yamlError(line int, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if typed, ok := errors.AsType[*yaml.TypeError](err); ok && len(typed.Errors) > 0 {
		message = typed.Errors[0]
	}
	if _, err := fmt.Sscanf(message, "line %d:", &line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	return m.errorf(line, "%s", message)
}
