#!/usr/bin/env bash
# Installs or updates Zonegate in kubectl's current context. See docs/deploying.md.
set -euo pipefail
set +x # a trace would print the credentials

secret=zonegate-credentials
timeout=${DEPLOY_TIMEOUT:-5m}

usage() {
  cat <<USAGE
Usage: $0 OVERLAY

OVERLAY is development, production, production-nodeport, or the directory of your own.

Each /etc/zonegate/credentials/KEY in its configuration is taken from the environment:
github-token from ZONEGATE_GITHUB_TOKEN, and so on. One that is unset keeps its value in the cluster.
DEPLOY_TIMEOUT is how long to wait for the pods, 5m by default.
USAGE
}

fail() {
  printf 'deploy.sh: %s\n' "$@" >&2
  exit 1
}

# variable KEY prints the name of the variable that holds a credential.
variable() { printf 'ZONEGATE_%s' "$1" | tr 'a-z.-' 'A-Z__'; }

# mentions PATTERN searches the manifests, without the configuration's comments.
mentions() { grep -Eq -- "$1" <<<"$settings"; }

render() {
  command -v kubectl >/dev/null || fail "kubectl is not on PATH"
  local dir
  dir=$(dirname "$0")/overlays/$1
  [ -f "$dir/kustomization.yaml" ] || dir=$1
  [ -f "$dir/kustomization.yaml" ] || fail "no overlay \"$1\": use development, production, production-nodeport or a directory"
  manifests=$(kubectl kustomize "$dir") || fail "$dir does not build"
  settings=$(sed -E 's/^[[:space:]]*#.*//; s/[[:space:]]# [^\\]*$//' <<<"$manifests")
  namespace=$(awk '/^kind: /{kind=$2} kind=="Deployment" && /^  namespace: / && !n++ {print $2}' <<<"$manifests")
  [ -n "$namespace" ] || fail "$dir has no Deployment with a namespace"
  keys=$(grep -Eo '/etc/zonegate/credentials/[A-Za-z0-9._-]+' <<<"$settings" | sed 's|.*/||' | sort -u || true)
}

check_overlay() {
  local faults=()
  if mentions 'OWNER/REPOSITORY'; then
    faults+=("put your repository in place of OWNER/REPOSITORY in the overlay's zonegate.yaml")
  fi
  if mentions 'image: registry\.example\.com/'; then
    faults+=("put your image in place of registry.example.com/zonegate in the overlay's kustomization.yaml")
  fi
  if mentions '^  name: zonegate-status$' && ! mentions 'statusToken:'; then
    faults+=("the overlay exposes the status page, so its zonegate.yaml needs a statusToken")
  fi
  [ ${#faults[@]} = 0 ] || fail "${faults[@]}"
}

check_cluster() {
  context=$(kubectl config current-context 2>/dev/null) || fail "kubectl has no current context: set KUBECONFIG"
  kubectl get --raw /version --request-timeout=15s >/dev/null || fail "cannot reach the cluster of context $context"
  kubectl auth can-i create clusterrolebindings --all-namespaces --quiet ||
    fail "context $context may not create ClusterRoleBindings: install as a cluster administrator"
  if mentions '^apiVersion: monitoring\.coreos\.com/'; then
    kubectl get --raw /apis/monitoring.coreos.com/v1 >/dev/null 2>&1 ||
      fail "the overlay includes monitoring, but the Prometheus Operator is not installed"
  fi
}

check_credentials() {
  local stored key name faults=()
  # shellcheck disable=SC2016 # a Go template, which prints keys and no values
  stored=$(kubectl get secret "$secret" --namespace "$namespace" --ignore-not-found \
    --output 'go-template={{range $key, $_ := .data}}{{println $key}}{{end}}')
  for key in $keys; do
    name=$(variable "$key")
    if [ -z "${!name:-}" ] && ! grep -Fxq -- "$key" <<<"$stored"; then
      faults+=("set $name: the configuration needs $key, which the Secret $namespace/$secret lacks")
    fi
  done
  [ ${#faults[@]} = 0 ] || fail "${faults[@]}"
}

# Values go through a pipe from a builtin, so that no command line or file holds them. A server-side apply leaves no
# copy in an annotation, and a field manager for each key leaves the other keys alone.
store_credentials() {
  local key name
  for key in $keys; do
    name=$(variable "$key")
    [ -n "${!name:-}" ] || continue
    {
      printf '{"apiVersion":"v1","kind":"Secret","metadata":{"name":"%s"},"data":{"%s":"' "$secret" "$key"
      printf '%s' "${!name}" | base64 | tr -d '\n'
      printf '"}}'
    } | kubectl apply --namespace "$namespace" --server-side --force-conflicts \
      --field-manager "deploy-$key" --filename - >/dev/null
    echo "secret/$secret: stored $key from $name"
  done
}

case ${1:-} in -h | --help) usage && exit ;; esac
[ $# = 1 ] || { usage >&2 && exit 1; }

render "$1"
check_overlay
check_cluster
check_credentials

echo "Deploying $1 to namespace $namespace of context $context"
kubectl get namespace "$namespace" >/dev/null 2>&1 || kubectl create namespace "$namespace" --save-config
kubectl apply --dry-run=server --filename - <<<"$manifests" >/dev/null || fail "the cluster refuses the manifests; none was applied"
store_credentials
kubectl apply --filename - <<<"$manifests"
kubectl rollout status deployment/zonegate --namespace "$namespace" --timeout "$timeout" ||
  fail "applied, but the pods are not ready after $timeout; see: kubectl describe pods --namespace $namespace"
echo "Zonegate is running. See each team with: kubectl get dnssyncs --namespace $namespace"
