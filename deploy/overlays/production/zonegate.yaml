# Put your repository in both places, and choose the owner for good. See docs/configuration.md.
owner: prod
git: {url: "https://github.com/OWNER/REPOSITORY.git"}
forge:
  type: github
  repository: OWNER/REPOSITORY
  token: {file: /etc/zonegate/credentials/github-token}
  webhookSecret: {file: /etc/zonegate/credentials/webhook-secret}
providers:
  gandi: {type: gandi, token: {file: /etc/zonegate/credentials/gandi-token}}
# Asked only while a record follows the WAN IP.
wan:
  detectors: ["https://api64.ipify.org", "https://icanhazip.com", "stun:stun.l.google.com:19302"]
cluster: {kubeconfig: ""}
statusToken: {file: /etc/zonegate/credentials/status-token}
stateDir: /var/lib/zonegate
log: {format: json}
