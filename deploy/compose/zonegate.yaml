# Put your repository in both places. See docs/configuration.md.
# The owner is written to DNS beside each record, so choose it for good.
owner: home
git: {url: "https://github.com/OWNER/REPOSITORY.git"}
forge:
  type: github
  repository: OWNER/REPOSITORY
  token: {file: /etc/zonegate/credentials/github-token}
providers:
  gandi: {type: gandi, token: {file: /etc/zonegate/credentials/gandi-token}}
wan:
  detectors: ["https://api64.ipify.org", "https://icanhazip.com", "stun:stun.l.google.com:19302"]
# compose.yaml publishes this port to the host alone. Zonegate polls the repository, so it needs no webhook.
listen: {status: ":8080", webhook: ""}
stateDir: /var/lib/zonegate
