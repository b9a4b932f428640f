apiVersion: v1
kind: Namespace
metadata:
  name: zonegate-remote
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: zonegate-reader
automountServiceAccountToken: false
---
# Kubernetes puts a token that does not expire into this Secret. Delete the Secret to revoke it.
apiVersion: v1
kind: Secret
metadata:
  name: zonegate-reader
  annotations:
    kubernetes.io/service-account.name: zonegate-reader
type: kubernetes.io/service-account-token
