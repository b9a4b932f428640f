package importer

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// OctoDNS reads a zone from an octoDNS file, or from every YAML file of a split folder. A record that
// cannot be expressed is Skipped; a file that is not a zone file is an error.
func OctoDNS(path string, zone record.Name, defaultTTL uint32) (*Zone, error) {
	files, err := octoFiles(path)
	if err != nil {
		return nil, err
	}
	r := &octoReader{zone: &Zone{Name: zone}, defaultTTL: defaultTTL, seen: map[record.Key]record.Position{}}
	for _, file := range files {
		data, err := octoLoad(file)
		if err != nil {
			return nil, err
		}
		if err := r.read(file, data); err != nil {
			return nil, err
		}
	}
	return r.zone, nil
}

// OctoDNSZones finds the zones in a folder by their names: files such as example.com.yaml, and split
// folders such as example.com., example.com.zone and example.com. A zone may have several paths.
// A name of one label, such as config.yaml, is not taken for a zone, unless it is a folder ending in a dot.
func OctoDNSZones(dir string) (map[record.Name][]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	found := map[record.Name][]string{}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if strings.HasPrefix(name, ".") {
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		switch {
		case info.IsDir():
			files, err := octoFolder(path)
			if err != nil {
				return nil, err
			}
			if len(files) == 0 {
				continue
			}
			name = octoFolderZone(name, files)
		case octoIsYAML(name):
			name = strings.TrimPrefix(strings.TrimSuffix(name, filepath.Ext(name)), "$")
		default:
			continue
		}
		if !strings.Contains(name, ".") {
			continue
		}
		zone, err := record.ParseName(name)
		if err != nil {
			return nil, fmt.Errorf("%s: its name is not a zone's: %w", path, err)
		}
		found[zone] = append(found[zone], path)
	}
	return found, nil
}

// octoFolderZone names a split folder's zone. The catch-all file says it best, since the folder may have any extension.
func octoFolderZone(folder string, files []string) string {
	for _, file := range files {
		if name, ok := strings.CutPrefix(filepath.Base(file), "$"); ok {
			name = strings.TrimSuffix(name, filepath.Ext(name))
			if strings.HasPrefix(folder, name) && strings.Contains(name, ".") {
				return name
			}
		}
	}
	switch name := strings.TrimSuffix(folder, filepath.Ext(folder)); filepath.Ext(folder) {
	case ".zone", ".d", ".split", ".yaml":
		if strings.Contains(name, ".") { // else "zone" is the top-level domain
			return name
		}
	}
	return folder
}

func octoIsYAML(name string) bool {
	ext := strings.ToLower(filepath.Ext(name))
	return ext == ".yaml" || ext == ".yml"
}

func octoFiles(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	files, err := octoFolder(path)
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: the folder holds no .yaml file", path)
	}
	return files, err
}

func octoFolder(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var files []string
	for _, entry := range entries {
		// octoDNS files the apex as ".yaml" when the catch-all is off; other dot files are tools' own.
		name := entry.Name()
		if !entry.IsDir() && octoIsYAML(name) && (name == ".yaml" || name[0] != '.') {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files, err
}

func octoLoad(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, yamlfile.MaxSize+1))
}

var (
	octoTemplate = regexp.MustCompile(`\{\{.*\}\}|\{%.*%\}|<%.*%>`)
	octoContent  = regexp.MustCompile(`(?m)^[ \t]*[^#\s].*`)
)

// octoParse returns a zone file's root mapping, or nil if the file is empty, which octoDNS allows.
func octoParse(path string, data []byte) (*yaml.Node, error) {
	refuse := func(line int, cause string) (*yaml.Node, error) {
		return nil, fmt.Errorf("%s: %s", record.Position{File: path, Line: line}, cause)
	}
	const template = "this is a template, not a zone file; render it and import the result"
	doc, root := yamlfile.Parse(path, data)
	if root == nil {
		empty, number := len(data) <= yamlfile.MaxSize && !doc.Misencoded(), 0
		for line := range strings.Lines(string(yamlfile.Clean(data))) {
			number++
			content := strings.TrimSpace(octoContent.FindString(line))
			if octoTemplate.MatchString(content) {
				return refuse(number, template)
			}
			empty = empty && (content == "" || content == "---" || content == "...")
		}
		if empty {
			return nil, nil
		}
		problem := doc.Problems()[0]
		return refuse(problem.Line, problem.Message)
	}
	if line := octoTemplateLine(root); line > 0 {
		return refuse(line, template)
	}
	if root.Kind != yaml.MappingNode {
		return refuse(root.Line, "this is not an octoDNS zone file, which maps names to records")
	}
	names, _ := new(yamlfile.Doc).Entries(root, "the file")
	for _, name := range names {
		if slices.ContainsFunc(octoItems(name.Value), octoIsRecord) {
			return root, nil
		}
	}
	if fields := yamlfile.Fields(names); fields.Get("providers") != nil && fields.Get("zones") != nil {
		return refuse(root.Line, `this is octoDNS's configuration, not a zone file; import the "directory" of its YamlProvider`)
	}
	if len(root.Content) > 0 {
		return refuse(root.Line, "this is not an octoDNS zone file: nothing in it has a type and a value")
	}
	return nil, nil
}

// octoTemplateLine finds a placeholder: inside a scalar, or unquoted, which YAML reads as a mapping used as a key.
func octoTemplateLine(node *yaml.Node) int {
	if octoTemplate.MatchString(node.Value) {
		return node.Line
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.MappingNode {
			return child.Line
		}
		if line := octoTemplateLine(child); line > 0 {
			return line
		}
	}
	return 0
}

func octoIsRecord(node *yaml.Node) bool {
	fields, _ := octoFields(node, "a record")
	return fields.Get("type") != nil && slices.ContainsFunc(fields, func(field yamlfile.Entry) bool {
		return slices.Contains([]string{"value", "values", "dynamic", "geo", "octodns"}, field.Key.Value)
	})
}
