# Egress is left open: the API server, the Git host and the providers have addresses that only you know.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: zonegate
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: zonegate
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
              app.kubernetes.io/name: zonegate
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
        - namespaceSelector:
            matchLabels:
              zonegate.io/status-access: "true"
