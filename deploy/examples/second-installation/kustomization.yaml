# A second installation in one cluster. It shares the CRD and the ClusterRole with the first, which must be installed.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: zonegate-lan
resources:
  - ../../base
images:
  - {name: zonegate, newName: registry.example.com/zonegate, newTag: v1}
configMapGenerator:
  - name: zonegate-config
    namespace: zonegate
    behavior: replace
    files: [zonegate.yaml]
patches:
  # Under the first one's name, this binding would take the rights away from it.
  - target: {kind: ClusterRoleBinding, name: zonegate}
    options: {allowNameChange: true}
    patch: |
      - {op: replace, path: /metadata/name, value: zonegate-lan}
  - patch: |
      {$patch: delete, apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: zonegate}}
  - patch: |
      {$patch: delete, apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: dnssyncs.zonegate.io}}
