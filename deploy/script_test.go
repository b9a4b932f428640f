package deploy_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/render/cluster/kubetest"
)

// refused runs deploy.sh with only the given environment and kubeconfig, and wants it to fail and say each of wants.
func refused(t *testing.T, dir, overlay string, env []string, wants ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-x", filepath.Join(dir, "deploy.sh"), overlay)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "KUBECONFIG=" + os.DevNull, "DEPLOY_TIMEOUT=1s"}, env...)
	out, err := cmd.CombinedOutput()
	if err == nil {
		t.Errorf("deploy.sh %s succeeded:\n%s", overlay, out)
	}
	for _, want := range wants {
		if !strings.Contains(string(out), want) {
			t.Errorf("deploy.sh %s does not say %q:\n%s", overlay, want, out)
		}
	}
	return string(out)
}

// configured returns a copy of this directory with the production overlay filled in.
func configured(t *testing.T) string {
	t.Helper()
	dir := clone(t)
	edit(t, filepath.Join(dir, "overlays/production/zonegate.yaml"), "OWNER/REPOSITORY", "acme/dns")
	edit(t, filepath.Join(dir, "overlays/production/kustomization.yaml"), "registry.example.com", "registry.test")
	return dir
}

func TestScriptChecksTheOverlay(t *testing.T) {
	need(t, "kubectl")
	dir := clone(t)
	refused(t, dir, "production", []string{"PATH=" + t.TempDir()}, "kubectl is not on PATH")
	refused(t, dir, "staging", nil, `no overlay "staging"`)
	refused(t, dir, "production", nil, "put your repository", "put your image")

	dir = configured(t)
	refused(t, dir, "production", nil, "no current context")
	edit(t, filepath.Join(dir, "overlays/production/kustomization.yaml"), "# components:\n#", "components:\n")
	edit(t, filepath.Join(dir, "overlays/production/zonegate.yaml"), "statusToken:", "# statusToken:")
	refused(t, dir, "production", nil, "needs a statusToken")
}

func TestScriptChecksTheCluster(t *testing.T) {
	cluster, dir := kubetest.Start(t), configured(t)
	cluster.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: visitor, namespace: kube-public}}")
	refused(t, dir, "production", []string{"KUBECONFIG=" + cluster.KubeconfigFor("kube-public", "visitor")}, "cluster administrator")
	edit(t, filepath.Join(dir, "overlays/production/kustomization.yaml"), "# - ../../monitoring", "- ../../monitoring")
	refused(t, dir, "production", []string{"KUBECONFIG=" + cluster.Kubeconfig}, "Prometheus Operator is not installed")
}

func TestScriptStoresCredentialsAndApplies(t *testing.T) {
	cluster, dir := kubetest.Start(t), configured(t)
	edit(t, filepath.Join(dir, "overlays/production/kustomization.yaml"), "resources:", "namespace: scripted\nresources:")

	// The real kubectl, behind a script that notes each command line.
	kubectl, err := exec.LookPath("kubectl")
	check(t, err)
	bin := t.TempDir()
	log := filepath.Join(bin, "log")
	check(t, os.WriteFile(filepath.Join(bin, "kubectl"), fmt.Appendf(nil, "#!/bin/sh\necho \"$*\" >>%q\nexec %q \"$@\"\n", log, kubectl), 0o700))
	env := func(more ...string) []string {
		return append(more, "KUBECONFIG="+cluster.Kubeconfig, "PATH="+bin+":"+os.Getenv("PATH"))
	}

	want := map[string]string{
		"github-token":   "github-hush",
		"gandi-token":    "gandi-hush",
		"webhook-secret": `hush "$(quoted)" %s\n`,
		"status-token":   strings.Repeat("a long hush\n", 20),
	}
	output := refused(t, dir, "production", env("ZONEGATE_GITHUB_TOKEN="+want["github-token"]),
		"set ZONEGATE_GANDI_TOKEN", "set ZONEGATE_STATUS_TOKEN", "set ZONEGATE_WEBHOOK_SECRET")
	if got := cluster.Kubectl("get", "namespace", "scripted", "--ignore-not-found"); got != "" {
		t.Errorf("a refused run created %s", got)
	}

	// No kubelet runs here, so the pods never become ready.
	output += refused(t, dir, "production", env("ZONEGATE_GITHUB_TOKEN="+want["github-token"], "ZONEGATE_GANDI_TOKEN=expired-hush",
		"ZONEGATE_WEBHOOK_SECRET="+want["webhook-secret"], "ZONEGATE_STATUS_TOKEN="+want["status-token"]),
		"deployment.apps/zonegate created", "applied, but the pods are not ready after 1s")

	// Rotating one credential keeps the others. The status that a controller would write ends the wait.
	cluster.PatchStatus("deployment/scripted/zonegate",
		`{"status":{"observedGeneration":99,"replicas":2,"updatedReplicas":2,"readyReplicas":2,"availableReplicas":2}}`)
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "deploy.sh"), filepath.Join(dir, "overlays/production"))
	cmd.Env = env("HOME="+dir, "ZONEGATE_GANDI_TOKEN="+want["gandi-token"], "DEPLOY_TIMEOUT=1m")
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "Zonegate is running") {
		t.Fatalf("%v:\n%s", err, out)
	}

	var secret struct {
		Metadata struct{ Annotations map[string]string }
		Data     map[string][]byte
	}
	check(t, json.Unmarshal([]byte(cluster.Kubectl("get", "secret", "zonegate-credentials", "-n", "scripted", "-o", "json")), &secret))
	if !maps.EqualFunc(secret.Data, want, func(a []byte, b string) bool { return string(a) == b }) {
		t.Errorf("the Secret holds %q, want %q", secret.Data, want)
	}
	seen := fmt.Sprint(output, string(out), read(t, log), secret.Metadata.Annotations)
	for key, value := range want {
		if strings.Contains(seen, "hush") || strings.Contains(seen, base64.StdEncoding.EncodeToString([]byte(value))) {
			t.Fatalf("%s or another credential is in the output, a command line or an annotation:\n%s", key, seen)
		}
	}
}
