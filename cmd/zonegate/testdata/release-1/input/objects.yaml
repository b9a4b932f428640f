apiVersion: v1
kind: Service
metadata: {name: api, namespace: web}
spec: {type: LoadBalancer}
status: {loadBalancer: {ingress: [{ip: 192.0.2.80}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, namespace: web}
spec: {rules: [{host: shop.example.com}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.81}]}}
