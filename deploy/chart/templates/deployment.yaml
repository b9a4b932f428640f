{{- $listen := include "zonegate.listen" . | fromYaml }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: zonegate
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "zonegate.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "zonegate.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "zonegate.podLabels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      annotations:
        {{- merge (dict) (.Values.podAnnotations | default dict) (dict "kubectl.kubernetes.io/default-container" "zonegate") | toYaml | nindent 8 }}
    spec:
      serviceAccountName: zonegate
      enableServiceLinks: false
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" "topologySpreadConstraints" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: zonegate
          image: {{ include "zonegate.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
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
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.envFrom }}
          envFrom:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: status, containerPort: {{ trimPrefix ":" $listen.status | atoi }}}
            - {name: webhook, containerPort: {{ trimPrefix ":" $listen.webhook | atoi }}}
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
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/zonegate/config, readOnly: true}
            # No subPath: the kubelet would stop updating the files on rotation.
            - {name: credentials, mountPath: /etc/zonegate/credentials, readOnly: true}
            - {name: state, mountPath: /var/lib/zonegate}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.remoteClusters }}
            - {name: clusters, mountPath: /etc/zonegate/clusters, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- range $name, $sidecar := .Values.sidecars }}
        - name: {{ $name | quote }}
          {{- omit $sidecar "securityContext" "volumeMounts" | toYaml | nindent 10 }}
          securityContext:
            {{- $sidecar.securityContext | default $.Values.securityContext | toYaml | nindent 12 }}
          volumeMounts:
            # Kubernetes mounts no token where a volume is already. With the token, a sidecar could rewrite Zonegate's state.
            - {name: no-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            {{- with $sidecar.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "zonegate.configName" . }}}
        # Optional, so that a missing credential shows in the status and not as a pod that never starts.
        - name: credentials
          secret: {secretName: {{ .Values.credentials.existingSecret | quote }}, optional: true}
        - name: state
          emptyDir: {{ .Values.stateVolume | default dict | toJson }}
        - name: tmp
          emptyDir: {}
        {{- with .Values.remoteClusters }}
        # Optional too: a cluster whose kubeconfig is missing is unknown, and the others go on.
        - name: clusters
          projected:
            sources:
              {{- range $name, $cluster := . }}
              - secret:
                  name: {{ $cluster.existingSecret | quote }}
                  optional: true
                  items:
                    - {key: {{ $cluster.key | default "kubeconfig" | quote }}, path: {{ $name | quote }}}
              {{- end }}
        {{- end }}
        {{- if .Values.sidecars }}
        - name: no-token
          emptyDir: {}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
