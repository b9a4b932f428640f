package deploy_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/zonegate/zonegate/zones"
)

// Neither Helm nor Kustomize reads a file outside its own folder, and each folder must work when it is copied alone.
func TestChartsCopiesAreCurrent(t *testing.T) {
	for original, copied := range map[string]string{
		"base/dnssync-crd.yaml":     "chart/crds/dnssync-crd.yaml",
		"monitoring/alerts.yaml":    "chart/files/alerts.yaml",
		"monitoring/dashboard.json": "chart/files/dashboard.json",
	} {
		if read(t, original) != read(t, copied) {
			t.Errorf("the chart's copy differs; run: cp deploy/%s deploy/%s", original, copied)
		}
	}
}

// productionValues ask the chart for what the production overlay has with monitoring and the status Ingress.
const productionValues = `
image: {repository: registry.example.com/zonegate, tag: v1}
rbac: {kinds: %s}
webhook: {service: {type: LoadBalancer}}
status: {ingress: {enabled: true, host: zonegate.example.com, tlsSecret: zonegate-status-tls}}
monitoring: {serviceMonitor: {enabled: true}, rules: {enabled: true}, dashboard: {enabled: true}}
config:
  %s
`

// All that the two make is compared, so a new object or field in either fails here until the other has it too.
func TestChartAndKustomizeMakeTheSameObjects(t *testing.T) {
	overlay := filepath.Join(clone(t), "overlays/production")
	edit(t, filepath.Join(overlay, "kustomization.yaml"), "# components:\n#", "components:\n")
	edit(t, filepath.Join(overlay, "kustomization.yaml"), "# - ../../monitoring", "- ../../monitoring")
	fromOverlay := essentials(t, run(t, "kubectl", "kustomize", overlay))
	delete(fromOverlay, "Namespace/zonegate") // a chart does not make its namespace

	kinds := strings.ReplaceAll(fmt.Sprint(zones.Kinds()), " ", ", ")
	config := strings.ReplaceAll(read(t, "overlays/production/zonegate.yaml"), "\n", "\n  ")
	out, err := tryRender(t, "--include-crds", valuesFlag(t, fmt.Sprintf(productionValues, kinds, config)))
	check(t, err)
	fromChart := essentials(t, out)

	if got, want := slices.Sorted(maps.Keys(fromChart)), slices.Sorted(maps.Keys(fromOverlay)); !slices.Equal(got, want) {
		t.Fatalf("the chart makes\n%v, and Kustomize\n%v", got, want)
	}
	for key, want := range fromOverlay {
		if got := fromChart[key]; got != want {
			t.Errorf("%s differs. The chart has:\n%s\nKustomize has:\n%s", key, got, want)
		}
	}
}

// essentials returns each object as YAML, without what is meant to differ between the chart and Kustomize.
func essentials(t *testing.T, text string) map[string]string {
	t.Helper()
	text = regexp.MustCompile(`zonegate-config-\w+`).ReplaceAllString(text, "zonegate-config")
	text = strings.NewReplacer(
		"zonegate:zonegate", "zonegate", // the chart's ClusterRole is named after its namespace
		"imagePullPolicy: IfNotPresent", "", // the API server's default for this image
	).Replace(text)
	objects, texts := parseManifests(t, text), map[string]string{}
	for key, object := range objects {
		fields := object.Object
		for _, metadata := range [][]string{{"metadata"}, {"spec", "template", "metadata"}} {
			for _, label := range []string{"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "helm.sh/chart"} {
				unstructured.RemoveNestedField(fields, append(metadata, "labels", label)...)
			}
		}
		switch key {
		case "Role/zonegate", "ClusterRole/zonegate":
			fields["rules"] = grants(typed[rbacv1.ClusterRole](t, objects, key).Rules)
		case "Deployment/zonegate":
			// Only the chart can have sidecars, and so names kubectl's default container.
			unstructured.RemoveNestedField(fields, "spec", "template", "metadata", "annotations")
		case "ServiceMonitor/zonegate":
			// Each release scrapes its own namespace, and deploy/monitoring all of them.
			unstructured.RemoveNestedField(fields, "spec", "namespaceSelector")
		case "ConfigMap/zonegate-config":
			// Helm sorts the keys, and drops the comments.
			content, _, err := unstructured.NestedString(fields, "data", "zonegate.yaml")
			check(t, err)
			var config map[string]any
			check(t, yaml.Unmarshal([]byte(content), &config))
			fields["data"] = config
		}
		data, err := yaml.Marshal(fields)
		check(t, err)
		texts[key] = string(data)
	}
	return texts
}
