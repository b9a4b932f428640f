# Install this as /etc/zonegate/zonegate.yaml, with your repository in both places. See docs/configuration.md.
# The owner is written to DNS beside each record, so choose it for good.
owner: home
git: {url: "https://github.com/OWNER/REPOSITORY.git"}
forge:
  type: github
  repository: OWNER/REPOSITORY
  # Each credential needs a LoadCredential line in zonegate.service.
  token: {file: /run/credentials/zonegate.service/github-token}
providers:
  gandi: {type: gandi, token: {file: /run/credentials/zonegate.service/gandi-token}}
wan:
  detectors: ["https://api64.ipify.org", "https://icanhazip.com", "stun:stun.l.google.com:19302"]
# Only this machine can reach the status page. Zonegate polls the repository, so it needs no webhook.
listen: {status: "127.0.0.1:8080", webhook: ""}
stateDir: /var/lib/zonegate
