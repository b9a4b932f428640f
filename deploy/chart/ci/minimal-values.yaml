# The least that an installation needs. The Secret zonegate-credentials has the keys github-token and gandi-token.
image: {repository: registry.example.com/zonegate, tag: v1}
config:
  owner: prod
  git: {url: "https://github.com/acme/dns.git"}
  forge: {type: github, repository: acme/dns, token: {file: /etc/zonegate/credentials/github-token}}
  providers:
    gandi: {type: gandi, token: {file: /etc/zonegate/credentials/gandi-token}}
