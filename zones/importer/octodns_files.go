package importer

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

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

// octoFolderZone names a split folder's zone. A file named for the zone says it best, since the folder may have any extension.
func octoFolderZone(folder string, files []string) string {
	for _, file := range files {
		name, catchAll := strings.CutPrefix(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), "$")
		if strings.Contains(name, ".") && (strings.HasPrefix(folder, name+".") || catchAll && strings.HasPrefix(folder, name)) {
			return name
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

var (
	octoTemplate = regexp.MustCompile(`\{\{.*\}\}|\{%.*%\}|<%.*%>`)
	octoContent  = regexp.MustCompile(`(?m)^[ \t]*[^#\s].*`)
)

// octoParse returns the root of a zone file or of a file that one includes, or nil if it is empty, which octoDNS allows.
func octoParse(path string, data []byte) (*yaml.Node, error) {
	refuse := func(line int, cause string) (*yaml.Node, error) {
		return nil, fmt.Errorf("%s: %s", record.Position{File: path, Line: line}, cause)
	}
	const template = "this is a template, not a zone file; render it and import the result"
	doc, root := yamlfile.ParseWithTag(path, data, octoIncludeTag)
	if root != nil {
		if line := octoTemplateLine(root); line > 0 {
			return refuse(line, template)
		}
		return root, nil
	}
	if octoIsBlank(doc) {
		return nil, nil
	}
	for i, line := range strings.Split(string(yamlfile.Clean(data)), "\n") {
		if octoTemplate.MatchString(octoContent.FindString(line)) {
			return refuse(i+1, template)
		}
	}
	problem := doc.Problems()[0]
	return refuse(problem.Line, problem.Message)
}

// octoIsBlank reports whether the parser refused a file only because it holds nothing.
func octoIsBlank(doc *yamlfile.Doc) bool { return doc.Problems()[0].Cause == record.CauseEmptyFile }

// octoLoadZoneFile returns a zone file's mapping of names with its includes followed, or nil if it is empty.
func octoLoadZoneFile(in *octoIncluder) (*yaml.Node, error) {
	data, err := loadFile(in.path)
	if err != nil {
		return nil, err
	}
	// This comes first, so that nothing that a configuration includes is read and none of its lines is quoted.
	config, err := loadOctoConfig(in.path, in.folders, in.anywhere)
	if err != nil {
		return nil, err
	}
	if config != nil {
		return nil, fmt.Errorf("%s: this is octoDNS's configuration, not a zone file", in.at(config.root))
	}
	root, err := octoParse(in.path, data)
	if root == nil {
		return nil, err
	}
	if err := in.expand(root); err != nil {
		return nil, err
	}
	switch {
	case octoIsNull(root) || root.Kind == yaml.MappingNode && len(root.Content) == 0:
		return nil, nil
	case root.Kind != yaml.MappingNode:
		return nil, fmt.Errorf("%s: this is not an octoDNS zone file, which maps names to records", in.at(root))
	case !octoHasRecords(root):
		return nil, fmt.Errorf("%s: this is not an octoDNS zone file: nothing in it has a type and a value", in.at(root))
	}
	return root, nil
}

func octoHasRecords(root *yaml.Node) bool {
	return root.Kind == yaml.MappingNode && slices.ContainsFunc(octoFlatten(root, octoResolve), func(name yamlfile.Entry) bool {
		return slices.ContainsFunc(octoItems(name.Value), octoIsRecord)
	})
}

// octoRecordKey matches the key that holds a record's values, and an include, which may hold records.
var octoRecordKey = regexp.MustCompile(`\bvalues?["']?[ \t]*:|!include\b`)

// octoMayHoldRecords tells a file of records, sound or not, from the other YAML files of a repository.
func octoMayHoldRecords(path string) bool {
	data, err := loadFile(path)
	if err != nil {
		return true
	}
	text := yamlfile.Clean(data)
	return octoRecordKey.Match(text) && !octoConfigKey.Match(text)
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
