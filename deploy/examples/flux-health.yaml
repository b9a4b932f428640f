# Makes a team's own Kustomization, and those that depend on it, wait for the team's DNS. It needs Flux 2.5 or later.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: team-a
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: team-a}
  path: ./apps
  interval: 10m
  timeout: 5m
  prune: true
  healthChecks:
    - {apiVersion: zonegate.io/v1alpha1, kind: DNSSync, name: team-a, namespace: zonegate}
  healthCheckExprs:
    - apiVersion: zonegate.io/v1alpha1
      kind: DNSSync
      current: status.health == 'Ready'
      failed: status.health == 'Degraded'
