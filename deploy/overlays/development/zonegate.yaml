# Put your repository in both places. See docs/configuration.md.
owner: dev
git: {url: "https://github.com/OWNER/REPOSITORY.git"}
forge:
  type: github
  repository: OWNER/REPOSITORY
  token: {file: /etc/zonegate/credentials/github-token}
# One for each name that the policy uses. All write zone files inside the pod.
providers:
  local: {type: zonefile, dir: /var/lib/zonegate/dns-out/local}
  gandi: {type: zonefile, dir: /var/lib/zonegate/dns-out/gandi}
cluster: {kubeconfig: ""}
stateDir: /var/lib/zonegate
log: {level: debug}
