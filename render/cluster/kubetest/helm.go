package kubetest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// OfflineHelm runs helm with no cluster, as for "helm template", and returns its standard output.
// Where helm is missing it skips the test, or fails it if ZONEGATE_REQUIRE_SERVERS is 1.
func OfflineHelm(t testing.TB, args ...string) (string, error) {
	t.Helper()
	return runHelm(t, os.DevNull, args)
}

// TryHelm is OfflineHelm for this cluster, which helm reaches as the administrator.
func (c *Cluster) TryHelm(args ...string) (string, error) {
	c.t.Helper()
	return runHelm(c.t, c.Kubeconfig, args)
}

// Helm is TryHelm for a command that must succeed.
func (c *Cluster) Helm(args ...string) string {
	c.t.Helper()
	out, err := c.TryHelm(args...)
	c.check(err)
	return out
}

func runHelm(t testing.TB, kubeconfig string, args []string) (string, error) {
	t.Helper()
	if _, err := exec.LookPath("helm"); err != nil {
		if os.Getenv("ZONEGATE_REQUIRE_SERVERS") == "1" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	cmd := exec.CommandContext(context.Background(), "helm", args...)
	// Nothing is inherited, since variables such as HELM_KUBEAPISERVER would send helm to the developer's own cluster.
	cmd.Env = []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + kubeconfig}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("helm failed: %w: %s%s", err, out, stderr.String())
	}
	return string(out), nil
}
