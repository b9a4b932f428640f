package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	modulePrefix = "github.com/zonegate/zonegate/"
	moduleRoot   = "../.."
)

// layers ranks the folders. A package belongs to the nearest one above it, and may import only that
// folder and those of a lower rank.
var layers = map[string]int{
	"zones/record": 1, "zones": 2, "gitsync": 3, "render": 3, "reconcile": 4, "report": 5, "reconcile/controller": 6, "cmd": 7,
}

func layerOf(pkg string) string {
	for pkg != "." && layers[pkg] == 0 {
		pkg = path.Dir(pkg)
	}
	return pkg
}

// moduleImports lists what each package's non-test files import, on any platform.
func moduleImports(t *testing.T) map[string][]string {
	t.Helper()
	imports := map[string][]string{}
	err := filepath.WalkDir(moduleRoot, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name != moduleRoot && entry.IsDir() && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := path.Dir(strings.TrimPrefix(filepath.ToSlash(name), moduleRoot+"/"))
		for _, spec := range file.Imports {
			if imported := strings.Trim(spec.Path.Value, `"`); !slices.Contains(imports[pkg], imported) {
				imports[pkg] = append(imports[pkg], imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for layer := range layers {
		if layer != "cmd" && len(imports[layer]) == 0 {
			t.Fatalf("found no package %s", layer)
		}
	}
	return imports
}

func TestNoImportRunsUpward(t *testing.T) {
	for pkg, imports := range moduleImports(t) {
		from := layerOf(pkg)
		if layers[from] == 0 {
			t.Errorf("%s is in no layer", pkg)
		}
		for _, imported := range imports {
			other, ours := strings.CutPrefix(imported, modulePrefix)
			if to := layerOf(other); ours && to != from && layers[to] >= layers[from] {
				t.Errorf("%s imports %s, which is not below it", pkg, other)
			}
		}
	}
}

func TestPurePackagesImportNoClient(t *testing.T) {
	allowed := []string{
		"github.com/miekg/dns", "golang.org/x/net/idna", "golang.org/x/sync/", "golang.org/x/text/",
		"gopkg.in/yaml.v3", "k8s.io/apimachinery/pkg/labels",
	}
	imports := moduleImports(t)
	reached := []string{"zones", "render", "reconcile"}
	for i := 0; i < len(reached); i++ {
		for _, imported := range imports[reached[i]] {
			other, ours := strings.CutPrefix(imported, modulePrefix)
			host, _, _ := strings.Cut(imported, "/")
			switch {
			case ours:
				if !slices.Contains(reached, other) {
					reached = append(reached, other)
				}
			case slices.ContainsFunc(allowed, func(prefix string) bool { return strings.HasPrefix(imported, prefix) }):
			case strings.Contains(host, ".") || imported == "net/http" || imported == "os/exec":
				t.Errorf("%s imports %s; zones, render and reconcile must reach no client library", reached[i], imported)
			}
		}
	}
}

// controllerParts lists, for each part of the controller, the other parts that it may import.
var controllerParts = map[string][]string{
	"wake":     {},
	"faults":   {},
	"state":    {"faults"},
	"branch":   {"wake", "faults", "state"},
	"sources":  {"wake", "faults"},
	"approval": {"state"},
	"causes":   {"state", "branch", "approval"},
	"syncer":   {"wake", "faults", "state", "branch", "approval", "causes"},
	"review":   {"wake", "faults", "state", "branch", "sources", "approval", "syncer"},
	"notices":  {"wake", "state", "syncer"},
	"status":   {"wake", "faults", "state", "approval", "syncer"},
}

func TestControllerPartsImportOnlyWhatTheyMay(t *testing.T) {
	const facade, parts = "reconcile/controller", "reconcile/controller/internal/"
	found := 0
	for pkg, imports := range moduleImports(t) {
		part, isPart := strings.CutPrefix(pkg, parts)
		if !isPart {
			continue
		}
		found++
		allowed, listed := controllerParts[part]
		if !listed {
			t.Errorf("%s is not in the list of parts", pkg)
		}
		for _, imported := range imports {
			other, importsPart := strings.CutPrefix(imported, modulePrefix+parts)
			switch {
			case importsPart && !slices.Contains(allowed, other), imported == modulePrefix+facade:
				t.Errorf("%s may not import %s", part, imported)
			case part != "syncer" && strings.HasPrefix(imported, modulePrefix+"reconcile/provider"):
				t.Errorf("%s imports %s, but only the syncer may reach a provider", part, imported)
			}
		}
	}
	if found != len(controllerParts) {
		t.Errorf("found %d parts, want %d", found, len(controllerParts))
	}
}
