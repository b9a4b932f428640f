# Several teams and two clusters, with the webhook, the status page and monitoring.
image: {repository: registry.example.com/zonegate, tag: v1}
config:
  owner: prod
  git: {url: "https://github.com/acme/dns.git"}
  forge:
    type: github
    repository: acme/dns
    app: {id: 12345678, privateKey: {file: /etc/zonegate/credentials/github-app-key}}
    webhookSecret: {file: /etc/zonegate/credentials/webhook-secret}
    requireReview: true
  providers:
    gandi: {type: gandi, token: {file: /etc/zonegate/credentials/gandi-token}}
  cluster: {name: eu}
  statusToken: {file: /etc/zonegate/credentials/status-token}
  log: {format: json}
rbac:
  kinds: [Ingress, Service, HTTPRoute]
remoteClusters:
  us: {existingSecret: zonegate-cluster-us}
webhook:
  ingress: {enabled: true, host: zonegate-webhook.example.com, className: internet, tlsSecret: zonegate-webhook-tls}
status:
  ingress: {enabled: true, host: zonegate.example.com, className: office, tlsSecret: zonegate-status-tls}
monitoring:
  serviceMonitor: {enabled: true, labels: {release: kube-prometheus-stack}}
  rules: {enabled: true, labels: {release: kube-prometheus-stack}}
  dashboard: {enabled: true}
