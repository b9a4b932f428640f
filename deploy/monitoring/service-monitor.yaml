# The job label is the Service's name, zonegate. The alerts rely on it, and on the namespace label.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: zonegate
spec:
  namespaceSelector: {any: true}
  selector:
    matchLabels:
      app.kubernetes.io/name: zonegate
      app.kubernetes.io/component: status
  endpoints:
    - {port: status, path: /metrics, interval: 30s}
