owner: lan
git: {url: "https://github.com/OWNER/REPOSITORY.git", dir: lan}
forge:
  type: github
  repository: OWNER/REPOSITORY
  token: {file: /etc/zonegate/credentials/github-token}
providers:
  lan:
    type: rfc2136
    server: "192.0.2.53:53"
    tsig: {name: zonegate, secret: {file: /etc/zonegate/credentials/tsig-secret}}
cluster: {kubeconfig: ""}
stateDir: /var/lib/zonegate
