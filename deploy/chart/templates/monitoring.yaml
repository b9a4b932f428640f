{{- if .Values.monitoring.serviceMonitor.enabled }}
---
# The job label is the Service's name, zonegate. The alerts rely on it, and on the namespace label.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: zonegate
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "zonegate.labels" . | fromYaml) (.Values.monitoring.serviceMonitor.labels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "zonegate.selector" . | nindent 6 }}
      app.kubernetes.io/component: status
  endpoints:
    - {port: status, path: /metrics, interval: {{ .Values.monitoring.serviceMonitor.interval }}}
{{- end }}
{{- if .Values.monitoring.rules.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: zonegate
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "zonegate.labels" . | fromYaml) (.Values.monitoring.rules.labels | default dict) | toYaml | nindent 4 }}
spec:
  {{- (.Files.Get "files/alerts.yaml" | fromYaml).spec | toYaml | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: zonegate-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "zonegate.labels" . | fromYaml) (.Values.monitoring.dashboard.labels | default dict) | toYaml | nindent 4 }}
data:
  zonegate.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
