# An overlay replaces this file. See docs/configuration.md.
owner: example
git: {url: "https://github.com/OWNER/REPOSITORY.git"}
forge:
  type: github
  repository: OWNER/REPOSITORY
  token: {file: /etc/zonegate/credentials/github-token}
providers:
  local: {type: zonefile, dir: /var/lib/zonegate/dns-out}
cluster: {kubeconfig: ""}
stateDir: /var/lib/zonegate
