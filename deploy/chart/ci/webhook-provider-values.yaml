# A DNS host that is reached through a server for external-dns's webhook protocol, which runs in the same pod.
# The repository is on GitLab.
image: {repository: registry.example.com/zonegate, tag: v1}
config:
  owner: prod
  git: {url: "https://gitlab.com/acme/infra/dns.git"}
  forge: {type: gitlab, repository: acme/infra/dns, token: {file: /etc/zonegate/credentials/gitlab-token}}
  providers:
    dns-host: {type: webhook, url: "http://127.0.0.1:8888", zones: [example.com]}
  # This server has its own health check on port 8080, so Zonegate's status port moves.
  listen: {status: ":9090"}
sidecars:
  dns-host:
    image: registry.example.com/dns-host-webhook:v1
    envFrom:
      - secretRef: {name: dns-host-credentials}
    ports:
      - {name: health, containerPort: 8080}
    livenessProbe:
      httpGet: {path: /healthz, port: health}
    resources:
      requests: {cpu: 10m, memory: 32Mi}
      limits: {memory: 128Mi}
