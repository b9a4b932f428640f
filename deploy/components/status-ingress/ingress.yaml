apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: zonegate-status
  namespace: zonegate
  labels:
    app.kubernetes.io/name: zonegate
spec:
  tls:
    - hosts: [zonegate.example.com]
      secretName: zonegate-status-tls
  rules:
    - host: zonegate.example.com
      http:
        # Exact paths, because the token does not protect /metrics.
        paths:
          - path: /
            pathType: Exact
            backend:
              service: {name: zonegate, port: {name: status}}
          - path: /raw
            pathType: Exact
            backend:
              service: {name: zonegate, port: {name: status}}
          - path: /explain
            pathType: Exact
            backend:
              service: {name: zonegate, port: {name: status}}
