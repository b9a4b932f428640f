apiVersion: v1
kind: Service
metadata:
  name: zonegate
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "zonegate.labels" . | nindent 4 }}
    app.kubernetes.io/component: status
spec:
  selector:
    {{- include "zonegate.selector" . | nindent 4 }}
  ports:
    - {name: status, port: 8080, targetPort: status}
{{- if include "zonegate.servesWebhook" . }}
---
# A Service of its own, so that exposing the webhook exposes nothing else.
apiVersion: v1
kind: Service
metadata:
  name: zonegate-webhook
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "zonegate.labels" . | nindent 4 }}
    app.kubernetes.io/component: webhook
  {{- with .Values.webhook.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.webhook.service.type }}
  {{- with .Values.webhook.service.loadBalancerSourceRanges }}
  loadBalancerSourceRanges: {{ toJson . }}
  {{- end }}
  selector:
    {{- include "zonegate.selector" . | nindent 4 }}
  ports:
    - name: webhook
      port: 80
      targetPort: webhook
      {{- with .Values.webhook.service.nodePort }}
      nodePort: {{ . }}
      {{- end }}
{{- end }}
