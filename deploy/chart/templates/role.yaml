{{- if .Values.rbac.create }}
# The controller creates the Lease and the ConfigMaps named here. They are not part of the release.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: zonegate
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "zonegate.labels" . | nindent 4 }}
rules:
  # RBAC cannot limit create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [zonegate]
    verbs: [get, update, patch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [zonegate-state, zonegate-status, zonegate-wake, zonegate-wan-ip]
    verbs: [get, list, watch, update, patch]
  - apiGroups: [zonegate.io]
    resources: [dnssyncs]
    verbs: [get, list, create, delete]
  - apiGroups: [zonegate.io]
    resources: [dnssyncs/status]
    verbs: [update, patch]
  {{- if not .Values.rbac.kinds }}
  # With no kinds, the only Events are those of applies, which are in this namespace.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: zonegate
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "zonegate.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: zonegate}
subjects:
  - {kind: ServiceAccount, name: zonegate, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
