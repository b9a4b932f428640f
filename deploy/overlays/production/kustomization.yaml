apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  # - ../../monitoring # needs the Prometheus Operator
# components:
#   - ../../components/status-ingress
images:
  - name: zonegate
    newName: registry.example.com/zonegate # the image that you built and pushed
    newTag: v1
configMapGenerator:
  - name: zonegate-config
    namespace: zonegate
    behavior: replace
    files: [zonegate.yaml]
patches:
  - target: {kind: Service, name: zonegate-webhook}
    patch: |
      - {op: add, path: /spec/type, value: LoadBalancer}
