# One replica, nothing exposed, and no write to real DNS. It runs the image zonegate:dev, loaded into the cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
replicas:
  - {name: zonegate, count: 1}
configMapGenerator:
  - name: zonegate-config
    namespace: zonegate
    behavior: replace
    files: [zonegate.yaml]
