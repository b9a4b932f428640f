{{- if .Values.networkPolicy.enabled }}
# Egress is left open: the API server, the Git host and the providers have addresses that only you know.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: zonegate
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "zonegate.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "zonegate.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: webhook
    - ports:
        - port: status
      from:
        # A follower passes /explain on to the leader.
        - podSelector:
            matchLabels:
              {{- include "zonegate.selector" . | nindent 14 }}
        {{- with .Values.networkPolicy.statusFrom }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
