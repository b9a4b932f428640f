# The operator's configuration. It is read only when --config or $ZONEGATE_CONFIG names it.
# Whoever can edit it can use its credentials, so give the controller a copy that pull requests cannot change.

owner: local # names this installation in ownership marks; choose it before the first real apply

providers:
  local: {type: zonefile, dir: dns-out}
#  gandi: {type: gandi, token: {env: GANDI_TOKEN}}
#  lan:
#    type: rfc2136
#    server: "192.0.2.53:53"
#    tsig: {name: zonegate, algorithm: hmac-sha256, secret: {env: TSIG_SECRET}}

# For "zonegate run":
#git: {url: "[[ .URL ]]", branch: [[ yaml .Branch ]][[ if ne .Dir "zones" ]], dir: [[ yaml .Dir ]][[ end ]]}
[[- if not .Solo ]]
# requireReview applies a team's files only if its reviewers or an admin approved them. Without it, only the forge's
# branch rules keep the teams apart, and on Gitea nothing does. Remove it if you work alone: an author cannot approve.
[[- end ]]
#forge: {type: [[ .Forge ]], [[ with .APIURL ]]apiURL: "[[ . ]]", [[ end ]]repository: [[ yaml .Repository ]], token: {env: [[ .TokenVariable ]]}[[ if not .Solo ]], requireReview: true[[ end ]]}

# For records that follow the WAN IP. Each of these detectors has both IPv4 and IPv6.
#wan:
#  detectors: ["https://api64.ipify.org", "https://icanhazip.com", "stun:stun.l.google.com:19302"]

# For records that follow a Service or an Ingress. An empty kubeconfig means the pod's service account.
#cluster: {kubeconfig: ""}
