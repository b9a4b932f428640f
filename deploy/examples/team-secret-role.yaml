# Lets Zonegate read one Secret of a team, for the credential {secret: team-a/gandi/token}.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: zonegate-credentials
  namespace: team-a
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [gandi]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: zonegate-credentials
  namespace: team-a
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: zonegate-credentials}
subjects:
  - {kind: ServiceAccount, name: zonegate, namespace: zonegate}
