{{- $table := .Files.Get "files/kinds.yaml" | fromYaml }}
{{- $kinds := list }}
{{- range .Values.rbac.kinds }}
  {{- $kinds = concat $kinds (list .) (dig . "needs" list $table) }}
{{- end }}
{{- /* The leader detects the WAN IP at once when a Node's addresses change. */}}
{{- if .Values.config.wan }}
  {{- $kinds = append $kinds "Node" }}
{{- end }}

{{- if and .Values.rbac.create $kinds }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "zonegate.clusterName" . }}
  labels:
    {{- include "zonegate.labels" . | nindent 4 }}
rules:
  {{- $definitions := list }}
  {{- range $name, $kind := $table }}
  {{- if has $name $kinds }}
  - apiGroups: {{ toJson $kind.groups }}
    resources: [{{ $kind.resource }}]
    verbs: [list, watch]
    {{- if $kind.crd }}
      {{- range $kind.groups }}
        {{- $definitions = append $definitions (print $kind.resource "." .) }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- end }}
  {{- with $definitions }}
  # To tell the deletion of an object from that of its whole CRD.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      {{- toYaml . | nindent 6 }}
    verbs: [get]
  {{- end }}
  {{- if .Values.rbac.kinds }}
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "zonegate.clusterName" . }}
  labels:
    {{- include "zonegate.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "zonegate.clusterName" . }}
subjects:
  - {kind: ServiceAccount, name: zonegate, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
