package kubetest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"os/exec"
	"strings"
)

// Kubectl runs kubectl as the administrator and returns its standard output.
func (s *Server) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	flags := []string{"--kubeconfig=" + s.Kubeconfig, "--cache-dir=" + s.path("cache")}
	cmd := exec.CommandContext(ctx, "kubectl", append(flags, args...)...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, stderr.String())
	}
	return string(out), nil
}

// Apply creates or updates the objects in manifests, in order.
func (s *Server) Apply(ctx context.Context, manifests string) error {
	_, err := s.Kubectl(ctx, manifests, "apply", "--server-side", "--force-conflicts", "--filename=-")
	return err
}

// Delete deletes an object, which ref names as kind/namespace/name.
func (s *Server) Delete(ctx context.Context, ref string) error {
	return s.onObject(ctx, "delete", ref, "--wait=false")
}

// PatchStatus applies a JSON merge patch, such as {"status": {…}}, to the status of kind/namespace/name.
func (s *Server) PatchStatus(ctx context.Context, ref, patch string) error {
	return s.onObject(ctx, "patch", ref, "--subresource=status", "--type=merge", "--patch="+patch)
}

// SetAddresses does what a load balancer's controller would to kind/namespace/name.
// Each address is an IP address or a host name; none clears them.
func (s *Server) SetAddresses(ctx context.Context, ref string, addresses ...string) error {
	var points []map[string]string
	for _, address := range addresses {
		key := "hostname"
		if _, err := netip.ParseAddr(address); err == nil {
			key = "ip"
		}
		points = append(points, map[string]string{key: address})
	}
	encoded, err := json.Marshal(points)
	if err != nil {
		return err
	}
	return s.PatchStatus(ctx, ref, fmt.Sprintf(`{"status":{"loadBalancer":{"ingress":%s}}}`, encoded))
}

// KubeconfigFor returns the path of a kubeconfig that has a token of an existing service account.
func (s *Server) KubeconfigFor(ctx context.Context, namespace, serviceAccount string) (string, error) {
	token, err := s.Kubectl(ctx, "", "create", "token", serviceAccount, "--namespace="+namespace)
	if err != nil {
		return "", err
	}
	return s.writeKubeconfig(strings.TrimSpace(token))
}

func (s *Server) onObject(ctx context.Context, verb, ref string, flags ...string) error {
	parts := strings.Split(ref, "/")
	if len(parts) != 3 {
		return fmt.Errorf("%q is not kind/namespace/name", ref)
	}
	_, err := s.Kubectl(ctx, "", append([]string{verb, parts[0], parts[2], "--namespace=" + parts[1]}, flags...)...)
	return err
}
