# One replica that follows the WAN IP and Traefik's routes, and applies every push.
image: {repository: registry.example.com/zonegate, tag: v1}
replicaCount: 1
config:
  owner: home
  git:
    url: "https://github.com/acme/dns.git"
    token: {file: /etc/zonegate/credentials/github-token}
    requireMergedPR: false
  providers:
    gandi: {type: gandi, token: {file: /etc/zonegate/credentials/gandi-token}}
  wan:
    detectors: ["https://api64.ipify.org", "https://icanhazip.com", "stun:stun.l.google.com:19302"]
rbac:
  kinds: [Ingress, IngressRoute]
