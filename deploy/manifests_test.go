// Package deploy_test tests the chart, the manifests, the monitoring and deploy.sh. The package has no other code.
package deploy_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/render/cluster/kubetest"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		if os.Getenv("ZONEGATE_REQUIRE_SERVERS") == "1" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	need(t, program)
	out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return string(out)
}

// clone returns a copy of this directory, for a test to edit as an operator would.
func clone(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(".")))
	return dir
}

func edit(t *testing.T, path, from, to string) {
	t.Helper()
	text := read(t, path)
	if !strings.Contains(text, from) {
		t.Fatalf("%s lacks %q", path, from)
	}
	check(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, from, to)), 0o600))
}

type object struct {
	Kind     string
	Metadata struct{ Name, Namespace string }
	Rules    []struct{ Resources []string }
	Spec     struct {
		Type     string
		Template struct {
			Spec struct {
				Volumes []struct {
					ConfigMap struct{ Name string } `yaml:"configMap"`
				}
			}
		}
	}
}

func build(t *testing.T, dir string) (objects []object) {
	t.Helper()
	decoder := yaml.NewDecoder(strings.NewReader(run(t, "kubectl", "kustomize", dir)))
	for {
		var o object
		err := decoder.Decode(&o)
		if errors.Is(err, io.EOF) {
			return objects
		}
		check(t, err)
		objects = append(objects, o)
	}
}

func TestOnlyTheWebhookIsExposedAndNoSecretIsShipped(t *testing.T) {
	for dir, want := range map[string]string{
		"base":                         "",
		"overlays/development":         "",
		"overlays/production":          "zonegate-webhook LoadBalancer",
		"overlays/production-nodeport": "zonegate-webhook NodePort",
	} {
		var exposed []string
		for _, o := range build(t, dir) {
			if o.Kind == "Ingress" || o.Spec.Type != "" {
				exposed = append(exposed, o.Metadata.Name+" "+o.Spec.Type)
			}
			// The controller writes these, and Flux or Argo CD would fight it over them.
			written := o.Kind == "Lease" || o.Kind == "DNSSync" ||
				o.Kind == "ConfigMap" && !strings.HasPrefix(o.Metadata.Name, "zonegate-config-")
			if written || o.Kind == "Secret" {
				t.Errorf("%s has the %s %s", dir, o.Kind, o.Metadata.Name)
			}
			for _, rule := range o.Rules {
				if slices.Contains(rule.Resources, "secrets") || slices.Contains(rule.Resources, "*") {
					t.Errorf("%s: the %s covers %v", dir, o.Kind, rule.Resources)
				}
			}
		}
		if got := strings.Join(exposed, ", "); got != want {
			t.Errorf("%s exposes %q, want %q", dir, got, want)
		}
	}
}

func mountedConfig(t *testing.T, dir string) string {
	t.Helper()
	objects := build(t, dir)
	for _, o := range objects {
		for _, volume := range o.Spec.Template.Spec.Volumes {
			name := volume.ConfigMap.Name
			if slices.ContainsFunc(objects, func(c object) bool {
				return c.Kind == "ConfigMap" && c.Metadata.Name == name && c.Metadata.Namespace == o.Metadata.Namespace
			}) {
				return name
			}
		}
	}
	t.Fatalf("%s mounts none of its ConfigMaps", dir)
	return ""
}

func TestAChangeOfConfigurationRollsThePods(t *testing.T) {
	for _, overlay := range []string{"overlays/development", "overlays/production", "examples/second-installation"} {
		dir := filepath.Join(clone(t), overlay)
		before := mountedConfig(t, dir)
		edit(t, filepath.Join(dir, "zonegate.yaml"), "stateDir:", "resync: 1m\nstateDir:")
		if mountedConfig(t, dir) == before {
			t.Errorf("%s: the pods still mount %s", overlay, before)
		}
	}
}

func TestServerAcceptsTheOverlaysAsRestricted(t *testing.T) {
	cluster := kubetest.Start(t)
	cluster.Kubectl("apply", "--filename=base/namespace.yaml")
	dryRun := func(dir string) error {
		_, err := cluster.Server.Kubectl(t.Context(), "", "apply", "--dry-run=server", "--warnings-as-errors", "--kustomize="+dir)
		return err
	}
	for _, overlay := range []string{"development", "production", "production-nodeport"} {
		check(t, dryRun("overlays/"+overlay))
	}

	dir := clone(t)
	production := filepath.Join(dir, "overlays/production")
	edit(t, filepath.Join(production, "kustomization.yaml"), "# components:\n#", "components:\n")
	check(t, dryRun(production))

	edit(t, filepath.Join(dir, "base/deployment.yaml"), "runAsNonRoot: true", "runAsNonRoot: false")
	if err := dryRun(production); err == nil || !strings.Contains(err.Error(), "restricted") {
		t.Errorf("the server does not check the Pod Security level: %v", err)
	}
}

func TestRightsOfTwoInstallationsAndATeamsRole(t *testing.T) {
	cluster := kubetest.Start(t)
	cluster.Kubectl("apply", "--kustomize=base")
	cluster.Kubectl("apply", "--kustomize=examples/second-installation")
	cluster.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: team-a}}")
	cluster.Kubectl("apply", "--filename=examples/team-secret-role.yaml")
	for _, c := range []struct {
		installation, request string
		allowed               bool
	}{
		{"zonegate", "watch ingresses -A", true},
		{"zonegate-lan", "watch ingresses -A", true},
		{"zonegate", "update leases/zonegate -n zonegate", true},
		{"zonegate-lan", "update leases/zonegate -n zonegate-lan", true},
		{"zonegate-lan", "update leases/zonegate -n zonegate", false},
		{"zonegate", "patch ingresses -n team-a", false},
		{"zonegate", "update configmaps/" + mountedConfig(t, "base") + " -n zonegate", false},
		{"zonegate", "get secrets/zonegate-credentials -n zonegate", false},
		{"zonegate", "get secrets/gandi -n team-a", true},
		{"zonegate", "get secrets/other -n team-a", false},
		{"zonegate", "list secrets -n team-a", false},
	} {
		args := strings.Fields("auth can-i " + c.request + " --as=system:serviceaccount:" + c.installation + ":zonegate")
		_, err := cluster.Server.Kubectl(t.Context(), "", args...)
		if allowed := err == nil; allowed != c.allowed {
			t.Errorf("%s may %s: %v (%v)", c.installation, c.request, allowed, err)
		}
	}
}
