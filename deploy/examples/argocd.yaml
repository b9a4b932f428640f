# Installs the chart from a repository that holds a copy of deploy/chart. That is not the repository of zone files.
# Supply the Secret zonegate-credentials as you do your other Secrets.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: zonegate
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://github.com/acme/platform.git
    targetRevision: main
    path: deploy/chart
    helm:
      valuesObject:
        image: {repository: registry.example.com/zonegate, tag: v1}
        config:
          owner: prod
          git: {url: "https://github.com/acme/dns.git"}
          forge: {type: github, repository: acme/dns, token: {file: /etc/zonegate/credentials/github-token}}
          providers:
            gandi: {type: gandi, token: {file: /etc/zonegate/credentials/gandi-token}}
        rbac:
          kinds: [Ingress, Service]
  destination:
    server: https://kubernetes.default.svc
    namespace: zonegate
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    managedNamespaceMetadata:
      labels:
        pod-security.kubernetes.io/enforce: restricted
    syncOptions:
      - CreateNamespace=true
      - PruneLast=true # the old pods keep their configuration until the new ones are healthy
