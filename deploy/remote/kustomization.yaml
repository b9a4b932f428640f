# Apply this to each other cluster that Zonegate reads. It runs nothing there.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: zonegate-remote
labels:
  - pairs:
      app.kubernetes.io/name: zonegate
resources:
  - account.yaml
  - rbac.yaml
