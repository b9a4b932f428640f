{{/*
Objects in the namespace are called "zonegate" whatever the release's name. The controller's Lease and ConfigMaps have
fixed names, so two installations cannot share a namespace, and with fixed names here Helm refuses the second.
The alerts also rely on the Service's name.
*/}}

{{/* The name of the objects outside the namespace. No namespace has a colon, so no two releases get the same name. */}}
{{- define "zonegate.clusterName" -}}
zonegate:{{ .Release.Namespace }}
{{- end }}

{{/* The selector is that of the Kustomize base, so that a release can take over the base's Deployment. */}}
{{- define "zonegate.selector" -}}
app.kubernetes.io/name: zonegate
{{- end }}

{{/* These leave out the chart's version. Flux can change it with each commit, which must not replace the pods. */}}
{{- define "zonegate.podLabels" -}}
{{ include "zonegate.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "zonegate.labels" -}}
{{ include "zonegate.podLabels" . }}
helm.sh/chart: {{ print .Chart.Name "-" .Chart.Version | replace "+" "_" | trunc 63 | trimAll "-._" | quote }}
{{- end }}

{{- define "zonegate.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}
