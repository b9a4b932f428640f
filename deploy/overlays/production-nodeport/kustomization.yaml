# Production for a cluster with no load balancer: the webhook is on port 30081 of every node.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../production
patches:
  - target: {kind: Service, name: zonegate-webhook}
    patch: |
      - {op: replace, path: /spec/type, value: NodePort}
      - {op: add, path: /spec/ports/0/nodePort, value: 30081}
