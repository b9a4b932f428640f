# Exposes the status page. The configuration must have a statusToken.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ingress.yaml
