apiVersion: apps/v1
kind: Deployment
metadata:
  name: zonegate
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: zonegate
  template:
    metadata:
      labels:
        app.kubernetes.io/name: zonegate
    spec:
      serviceAccountName: zonegate
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: zonegate
      containers:
        - name: zonegate
          image: zonegate:dev
          args: [run]
          env:
            - {name: ZONEGATE_CONFIG, value: /etc/zonegate/config/zonegate.yaml}
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          ports:
            - {name: status, containerPort: 8080}
            - {name: webhook, containerPort: 8081}
          # Neither probe fails for a fault of a provider or the Git host, which no restart would mend.
          livenessProbe:
            httpGet: {path: /healthz, port: status}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: status}
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/zonegate/config, readOnly: true}
            # No subPath: the kubelet would stop updating the files on rotation.
            - {name: credentials, mountPath: /etc/zonegate/credentials, readOnly: true}
            - {name: state, mountPath: /var/lib/zonegate}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: zonegate-config}
        # Optional, so that a missing credential shows in the status and not as a pod that never starts.
        - name: credentials
          secret: {secretName: zonegate-credentials, optional: true}
        - name: state
          emptyDir: {}
        - name: tmp
          emptyDir: {}
