{{- /* The paths are exact, because the status token does not protect /metrics. */}}
{{- $listeners := dict
  "status" (dict "service" "zonegate" "paths" (list "/" "/raw" "/explain"))
  "webhook" (dict "service" "zonegate-webhook" "paths" (list "/webhook"))
}}
{{- range $name, $listener := $listeners }}
{{- $ingress := (get $.Values $name).ingress }}
{{- if $ingress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: zonegate-{{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "zonegate.labels" $ | nindent 4 }}
  {{- with $ingress.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote $ingress.host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          {{- range $listener.paths }}
          - path: {{ . }}
            pathType: Exact
            backend:
              service: {name: {{ $listener.service }}, port: {name: {{ $name }}}}
          {{- end }}
{{- end }}
{{- end }}
