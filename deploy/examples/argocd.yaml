# Installs Zonegate from the repository that holds your copy of deploy/. That is not the repository of zone files.
# Argo CD's built-in checks make it Healthy once the pods are ready and the webhook's load balancer has an address.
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
    path: deploy/overlays/production
  destination:
    server: https://kubernetes.default.svc
    namespace: zonegate
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions:
      - PruneLast=true # the old pods keep their configuration until the new ones are healthy
