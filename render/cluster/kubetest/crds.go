package kubetest

import (
	"context"
	"fmt"
	"strings"

	"github.com/zonegate/zonegate/zones"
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

// CRD returns the manifest of a kind's definition.
func CRD(kind zones.Kind, group, version string) string {
	return fmt.Sprintf(crdTemplate, kind.Info().APIKind, kind.Info().Resource, group, version)
}

// InstallCRDs makes the server serve every kind that is read, in its first API group and newest version. TLSRoute is
// in v1alpha2, as older releases have it. The definitions neither check nor default any field.
func (s *Server) InstallCRDs(ctx context.Context) error {
	var manifests strings.Builder
	for _, kind := range zones.Kinds() {
		info := kind.Info()
		version := info.Versions[0]
		if kind == zones.TLSRoute {
			version = "v1alpha2"
		}
		if info.Project != "" {
			manifests.WriteString(CRD(kind, info.Groups[0], version))
		}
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
