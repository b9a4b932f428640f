{{/* The text of zonegate.yaml: the value "config", and the keys that depend on how the pod is laid out. */}}
{{- define "zonegate.config" -}}
{{- $config := deepCopy .Values.config }}
{{- $_ := set $config "stateDir" "/var/lib/zonegate" }}
{{- /* Without a cluster section there would be no election, and every replica would write. */}}
{{- $_ := set $config "cluster" (set ($config.cluster | default dict) "kubeconfig" "") }}
{{- $clusters := dict }}
{{- range $name, $_ := .Values.remoteClusters }}
  {{- $_ := set $clusters $name (dict "kubeconfig" (print "/etc/zonegate/clusters/" $name)) }}
{{- end }}
{{- if $clusters }}
  {{- $_ := set $config "clusters" $clusters }}
{{- end }}
{{- toYaml $config }}
{{- end }}

{{/* The name has a hash of the content, so a change rolls the pods, and an old pod never reads a new configuration. */}}
{{- define "zonegate.configName" -}}
zonegate-config-{{ include "zonegate.config" . | sha256sum | trunc 10 }}
{{- end }}

{{/* The addresses of the two listeners, as YAML. */}}
{{- define "zonegate.listen" -}}
status: {{ dig "listen" "status" ":8080" .Values.config | quote }}
webhook: {{ dig "listen" "webhook" ":8081" .Values.config | quote }}
{{- end }}

{{/* Not empty if the controller listens for webhooks. */}}
{{- define "zonegate.servesWebhook" -}}
{{ if dig "forge" "webhookSecret" "" .Values.config }}true{{ end }}
{{- end }}
