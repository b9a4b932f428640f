# Installs the chart from a repository that holds a copy of deploy/chart. That is not the repository of zone files.
# Supply the Secret zonegate-credentials as you do your other Secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: zonegate
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: zonegate
  namespace: zonegate
spec:
  url: https://github.com/acme/platform.git
  ref: {branch: main}
  interval: 5m
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: zonegate
  namespace: zonegate
spec:
  interval: 10m
  chart:
    spec:
      chart: ./deploy/chart
      sourceRef: {kind: GitRepository, name: zonegate}
      reconcileStrategy: Revision # the chart's version does not change with each commit
  # Unlike Helm, Flux can upgrade the CRD.
  install: {crds: CreateReplace}
  upgrade: {crds: CreateReplace}
  values:
    image: {repository: registry.example.com/zonegate, tag: v1}
    config:
      owner: prod
      git: {url: "https://github.com/acme/dns.git"}
      forge: {type: github, repository: acme/dns, token: {file: /etc/zonegate/credentials/github-token}}
      providers:
        gandi: {type: gandi, token: {file: /etc/zonegate/credentials/gandi-token}}
    rbac:
      kinds: [Ingress, Service]
