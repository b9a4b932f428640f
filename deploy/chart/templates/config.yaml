apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "zonegate.configName" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "zonegate.labels" . | nindent 4 }}
data:
  zonegate.yaml: |
    {{- include "zonegate.config" . | nindent 4 }}
