apiVersion: v1
kind: ServiceAccount
metadata:
  name: zonegate
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "zonegate.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
