{{- /* This file makes no object. It refuses the mistakes for which the schema has no clear message, all at once. */}}
{{- $faults := list }}
{{- $config := .Values.config }}

{{- if not .Values.image.repository }}
  {{- $faults = append $faults "image.repository is required: build an image from the Dockerfile, push it, and give its name, such as registry.example.com/zonegate" }}
{{- end }}
{{- if not (or .Values.image.tag .Values.image.digest .Chart.AppVersion) }}
  {{- $faults = append $faults "image.tag or image.digest is required: this chart comes from a clone, and so has no version of its own to use" }}
{{- end }}

{{- range $key := list "owner" "git" "providers" }}
  {{- if not (get $config $key) }}
    {{- $faults = append $faults (printf "config.%s is required: see the example in the chart's values.yaml" $key) }}
  {{- end }}
{{- end }}
{{- $appliesEveryPush := has (dig "git" "requireMergedPR" true $config | toString | lower) (list "false" "no" "off") }}
{{- if not (or $config.forge $appliesEveryPush) }}
  {{- $faults = append $faults "config.forge is required, to tell which commits were merged; or set config.git.requireMergedPR to false to apply every push" }}
{{- end }}
{{- if regexMatch `(?i)https?://[^/\s]*@|://[^/\s:]*:[^/\s]*@` (toYaml $config) }}
  {{- $faults = append $faults "a URL under config holds a credential: put the credential in the Secret, and name it with {file: /etc/zonegate/credentials/KEY}" }}
{{- end }}

{{- if ne (dig "stateDir" "/var/lib/zonegate" $config | toString) "/var/lib/zonegate" }}
  {{- $faults = append $faults "remove config.stateDir: the pod's writable volume is /var/lib/zonegate" }}
{{- end }}
{{- if dig "cluster" "kubeconfig" "" $config }}
  {{- $faults = append $faults "remove config.cluster.kubeconfig: the pod uses its service account" }}
{{- end }}
{{- if ne (dig "cluster" "namespace" .Release.Namespace $config | toString) .Release.Namespace }}
  {{- $faults = append $faults "remove config.cluster.namespace: Zonegate has its rights in the release's namespace" }}
{{- end }}
{{- if ne (dig "cluster" "leaderElection" true $config | toString) "true" }}
  {{- $faults = append $faults "remove config.cluster.leaderElection: even with one replica, two pods run during an upgrade, and only one may write" }}
{{- end }}
{{- if $config.clusters }}
  {{- $faults = append $faults "move config.clusters to remoteClusters, which also mounts each kubeconfig" }}
{{- end }}
{{- range $name, $_ := .Values.remoteClusters }}
  {{- if has $name (list "local" (dig "cluster" "name" "local" $config)) }}
    {{- $faults = append $faults (printf "remoteClusters.%s has a name of the home cluster: give it another name" $name) }}
  {{- end }}
{{- end }}

{{- $listen := include "zonegate.listen" . | fromYaml }}
{{- range $listener, $address := $listen }}
  {{- if not (and (regexMatch "^:[1-9][0-9]{0,4}$" $address) (le (trimPrefix ":" $address | atoi) 65535)) }}
    {{- $faults = append $faults (printf "config.listen.%s must be a port alone, such as \":9090\", so that it can be reached from outside the pod" $listener) }}
  {{- end }}
{{- end }}
{{- if eq $listen.status $listen.webhook }}
  {{- $faults = append $faults "config.listen.status and config.listen.webhook must be different ports" }}
{{- end }}
{{- range $name, $sidecar := .Values.sidecars }}
  {{- if eq $name "zonegate" }}
    {{- $faults = append $faults "sidecars.zonegate has the name of Zonegate's own container: give it another name" }}
  {{- end }}
  {{- range $sidecar.ports }}
    {{- if hasKey $listen (toString .name) }}
      {{- $faults = append $faults (printf "sidecars.%s has a port called %q, a name that the Services and the network policy open to others: give it another name" $name .name) }}
    {{- end }}
    {{- if has (printf ":%d" (int .containerPort)) (values $listen) }}
      {{- $faults = append $faults (printf "sidecars.%s uses port %d, as Zonegate does: move Zonegate's with config.listen, such as {status: \":9090\"}" $name (int .containerPort)) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- $kinds := .Files.Get "files/kinds.yaml" | fromYaml }}
{{- range .Values.rbac.kinds }}
  {{- if not (hasKey $kinds .) }}
    {{- $faults = append $faults (printf "rbac.kinds has the unknown kind %q: use %s" . (keys $kinds | sortAlpha | join ", ")) }}
  {{- end }}
{{- end }}

{{- range $name := list "status" "webhook" }}
  {{- $ingress := (get $.Values $name).ingress }}
  {{- if and $ingress.enabled (not $ingress.host) }}
    {{- $faults = append $faults (printf "%s.ingress.host is required when that Ingress is enabled" $name) }}
  {{- end }}
{{- end }}
{{- if and .Values.status.ingress.enabled (not $config.statusToken) }}
  {{- $faults = append $faults "status.ingress would show every record to anyone: set config.statusToken" }}
{{- end }}
{{- $exposesWebhook := or .Values.webhook.ingress.enabled (ne .Values.webhook.service.type "ClusterIP") }}
{{- if and $exposesWebhook (not (include "zonegate.servesWebhook" .)) }}
  {{- $faults = append $faults "the webhook is exposed, but nothing would listen: set config.forge.webhookSecret" }}
{{- end }}
{{- if and .Values.webhook.service.nodePort (eq .Values.webhook.service.type "ClusterIP") }}
  {{- $faults = append $faults "webhook.service.nodePort needs the type NodePort or LoadBalancer" }}
{{- end }}
{{- if and .Values.webhook.service.loadBalancerSourceRanges (ne .Values.webhook.service.type "LoadBalancer") }}
  {{- $faults = append $faults "webhook.service.loadBalancerSourceRanges needs the type LoadBalancer" }}
{{- end }}

{{- if $faults }}
  {{- fail (print "these values cannot be installed:\n- " (join "\n- " $faults)) }}
{{- end }}
