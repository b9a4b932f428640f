# docs/deploying.md explains these values, and ci/ has complete examples.
# Install each release in a namespace of its own.

image:
  # A release's chart names that release's image here. With the chart in a clone, give one that you built and pushed.
  repository: ""
  # The default is the chart's appVersion. The chart in a clone has none, so give a tag or a digest there.
  tag: ""
  # Such as sha256:0123... It wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
# Such as [{name: registry-login}].
imagePullSecrets: []

# One replica leads. The others serve the status, accept webhooks and wait to take over.
replicaCount: 2

# Required. This is the content of zonegate.yaml, which docs/configuration.md describes. A change rolls the pods.
# The chart sets stateDir, clusters, and the kubeconfig, namespace and leaderElection under cluster.
config: {}
#  owner: prod
#  git: {url: "https://github.com/acme/dns.git"}
#  forge: {type: github, repository: acme/dns, token: {file: /etc/zonegate/credentials/github-token}}
#  providers:
#    gandi: {type: gandi, token: {file: /etc/zonegate/credentials/gandi-token}}

credentials:
  # A Secret that you create in the release's namespace. Each key becomes the file /etc/zonegate/credentials/KEY.
  existingSecret: zonegate-credentials

rbac:
  # With false, you bind the service account "zonegate" to roles of your own.
  create: true
  # The kinds of object that the zone files use in "from", "target" or "discover". Zonegate may list and watch these,
  # and the kinds that they depend on. files/kinds.yaml lists them all. Records that need any other kind stay as they are.
  kinds: [Ingress, Service]

serviceAccount:
  # For a cloud's workload identity.
  annotations: {}

# Further clusters to read, by the names that the zone files use. Each has a kubeconfig in a Secret that you create.
remoteClusters: {}
#  us: {existingSecret: zonegate-cluster-us, key: kubeconfig}

# Further containers by name, such as the server of a webhook provider. A sidecar gets Zonegate's securityContext unless
# it has its own. It gets neither Zonegate's credentials nor the service account's token.
sidecars: {}
#  dns-host:
#    image: registry.example.com/dns-host-webhook:v1
#    envFrom: [{secretRef: {name: dns-host-credentials}}]

# The address to which the forge posts. It is served only if config.forge.webhookSecret is set.
webhook:
  service:
    # ClusterIP, NodePort or LoadBalancer. The Service listens on port 80. You may also give a nodePort.
    type: ClusterIP
    # The networks from which a LoadBalancer accepts connections, such as those of the forge. Empty means all.
    loadBalancerSourceRanges: []
    annotations: {}
  ingress:
    enabled: false
    host: ""
    className: ""
    # The Secret with the host's certificate. Leave it empty if TLS ends before the ingress controller.
    tlsSecret: ""
    annotations: {}

status:
  # Exposes the status page, which needs config.statusToken. The keys are those of webhook.ingress.
  ingress:
    enabled: false
    host: ""
    className: ""
    tlsSecret: ""
    annotations: {}

# Anyone may reach the webhook's port, and nobody a sidecar's. Egress is left open.
networkPolicy:
  enabled: true
  # Who may reach the status page and the metrics, apart from the other replicas.
  statusFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
    - namespaceSelector:
        matchLabels: {zonegate.io/status-access: "true"}

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# The rules and the dashboard cover every installation that one Prometheus scrapes, so enable them in one release only.
monitoring:
  # This and the rules need the Prometheus Operator. Add the labels by which your Prometheus selects them.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  rules:
    enabled: false
    labels: {}
  # A ConfigMap with the label that Grafana's sidecar looks for.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

# Raise the memory limit for very large zones.
resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 1Gi}

# These two meet the "restricted" Pod Security level. Where the cluster assigns the ids, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

# The emptyDir that holds the clone, such as {sizeLimit: 2Gi}.
stateVolume: {}

# These are added to Zonegate's container. Take a credential from a Secret, with valueFrom or secretRef.
env: []
envFrom: []
extraVolumeMounts: []

# These are passed to the pod as they are.
extraVolumes: []
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
topologySpreadConstraints:
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {app.kubernetes.io/name: zonegate}
