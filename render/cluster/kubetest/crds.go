package kubetest

import (
	"context"
	"fmt"
	"strings"
)

const crdTemplate = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[2]s.%[3]s
  annotations: {api-approved.kubernetes.io: "unapproved, for tests"}
spec:
  group: %[3]s
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
    - name: %[4]s
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// InstallCRDs makes the server serve Gateway, HTTPRoute and GRPCRoute (v1), TLSRoute (v1alpha2, as older
// releases do), DNSEndpoint and Challenge. The definitions neither check nor default any field.
func (s *Server) InstallCRDs(ctx context.Context) error {
	const gatewayAPI = "gateway.networking.k8s.io"
	var manifests strings.Builder
	for _, crd := range []struct{ kind, group, version string }{
		{"Gateway", gatewayAPI, "v1"}, {"HTTPRoute", gatewayAPI, "v1"}, {"GRPCRoute", gatewayAPI, "v1"}, {"TLSRoute", gatewayAPI, "v1alpha2"},
		{"DNSEndpoint", "externaldns.k8s.io", "v1alpha1"}, {"Challenge", "acme.cert-manager.io", "v1"},
	} {
		fmt.Fprintf(&manifests, crdTemplate, crd.kind, strings.ToLower(crd.kind)+"s", crd.group, crd.version)
	}
	if err := s.Apply(ctx, manifests.String()); err != nil {
		return err
	}
	_, err := s.Kubectl(ctx, manifests.String(), "wait", "--for=condition=Established", "--timeout=60s", "--filename=-")
	return err
}

// InstallCRDs is Server.InstallCRDs.
func (c *Cluster) InstallCRDs() {
	c.t.Helper()
	c.check(c.Server.InstallCRDs(context.Background()))
}
