apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: zonegate
labels:
  - pairs:
      app.kubernetes.io/name: zonegate
resources:
  - namespace.yaml
  - dnssync-crd.yaml
  - rbac.yaml
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - network-policy.yaml
# The name gets a hash of the content, so a change of configuration rolls the pods.
configMapGenerator:
  - name: zonegate-config
    files: [zonegate.yaml]
