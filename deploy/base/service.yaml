apiVersion: v1
kind: Service
metadata:
  name: zonegate
  labels:
    app.kubernetes.io/component: status
spec:
  selector:
    app.kubernetes.io/name: zonegate
  ports:
    - {name: status, port: 8080, targetPort: status}
---
# A Service of its own, so that exposing the webhook exposes nothing else.
apiVersion: v1
kind: Service
metadata:
  name: zonegate-webhook
  labels:
    app.kubernetes.io/component: webhook
spec:
  selector:
    app.kubernetes.io/name: zonegate
  ports:
    - {name: webhook, port: 80, targetPort: webhook}
