# Needs the Prometheus Operator. The rules and the dashboard cover every installation that one Prometheus scrapes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: zonegate
labels:
  - pairs:
      app.kubernetes.io/name: zonegate
      # release: kube-prometheus-stack # if your Prometheus selects by a label
resources:
  - service-monitor.yaml
  - alerts.yaml
configMapGenerator:
  - name: zonegate-dashboard
    files: [zonegate.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
