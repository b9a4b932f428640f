# Lets the members of teams read Zonegate's status in the cluster: the DNSSyncs, the status ConfigMap with the journal, and
# the Events of applies. That shows every team's records. It gives no write, no Secret, no log and no other ConfigMap.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: zonegate-team-reader
  namespace: zonegate
rules:
  - apiGroups: [zonegate.io]
    resources: [dnssyncs]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [zonegate-status]
    verbs: [get, list, watch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: zonegate-team-reader
  namespace: zonegate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: zonegate-team-reader}
# Name your own groups here.
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: team-a}
