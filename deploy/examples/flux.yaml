# Installs Zonegate from the repository that holds your copy of deploy/. That is not the repository of zone files.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: zonegate
  namespace: flux-system
spec:
  url: https://github.com/acme/platform.git
  ref: {branch: main}
  interval: 5m
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: zonegate
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: zonegate}
  path: ./deploy/overlays/production
  interval: 10m
  timeout: 5m
  prune: true
  healthChecks:
    - {apiVersion: apps/v1, kind: Deployment, name: zonegate, namespace: zonegate}
    # To make this Kustomization, and those that depend on it, also wait for a team's DNS:
    # - {apiVersion: zonegate.io/v1alpha1, kind: DNSSync, name: team-a, namespace: zonegate}
  healthCheckExprs: # Flux 2.5 or later
    - apiVersion: zonegate.io/v1alpha1
      kind: DNSSync
      current: status.health == 'Ready'
      failed: status.health == 'Degraded'
