package deploy_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/zonegate/zonegate/render/cluster/kubetest"
)

func TestGitOpsExamplesGiveTheChartValuesThatItAccepts(t *testing.T) {
	for _, example := range []struct{ file, object, chartField, valuesField string }{
		{file: "examples/flux.yaml", object: "HelmRelease/zonegate", chartField: "spec.chart.spec.chart", valuesField: "spec.values"},
		{file: "examples/argocd.yaml", object: "Application/zonegate", chartField: "spec.source.path", valuesField: "spec.source.helm.valuesObject"},
	} {
		fields := parseManifests(t, read(t, example.file))[example.object].Object
		chart, _, err := unstructured.NestedString(fields, strings.Split(example.chartField, ".")...)
		check(t, err)
		values, _, err := unstructured.NestedMap(fields, strings.Split(example.valuesField, ".")...)
		check(t, err)
		valuesFile := writeYAML(t, filepath.Join(t.TempDir(), "values.yaml"), values)
		if _, err := kubetest.OfflineHelm(t, "template", filepath.Join("..", chart), "--values", valuesFile); err != nil {
			t.Errorf("%s: %v", example.file, err)
		}
	}
}

func TestFluxExamplesFitFluxsCRDs(t *testing.T) {
	need(t, "flux")
	kube := kubetest.Start(t)
	// With no --version, flux prints the manifests that are built into it.
	export := exec.CommandContext(t.Context(), "flux", "install", "--export", "--components=source-controller,helm-controller,kustomize-controller")
	export.Env = []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + os.DevNull}
	out, err := export.Output()
	check(t, err)
	flux := parseManifests(t, string(out))
	for _, name := range []string{"gitrepositories.source", "helmreleases.helm", "kustomizations.kustomize"} {
		name += ".toolkit.fluxcd.io"
		crd, err := json.Marshal(flux["CustomResourceDefinition/"+name])
		check(t, err)
		kube.Apply(string(crd))
		kube.Kubectl("wait", "--for=condition=Established", "crd/"+name)
	}
	kube.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}")
	kube.Kubectl("apply", "--filename=base/namespace.yaml")

	dryRun := func(text string) error {
		_, err := kube.Server.Kubectl(t.Context(), text, "apply", "--dry-run=server", "--validate=strict", "--filename=-")
		return err
	}
	check(t, dryRun(read(t, "examples/flux.yaml")))
	check(t, dryRun(read(t, "examples/flux-health.yaml")))
	misspelt := strings.Replace(read(t, "examples/flux.yaml"), "reconcileStrategy:", "strategy:", 1)
	if err := dryRun(misspelt); !strings.Contains(fmt.Sprint(err), "unknown field") {
		t.Errorf("the server does not check the fields: %v", err)
	}
}
