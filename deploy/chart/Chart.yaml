apiVersion: v2
name: zonegate
description: A GitOps controller for DNS. It applies merged pull requests, and follows cluster objects and the WAN IP.
type: application
# A release packages the chart with its own version and appVersion. The appVersion is then the default image tag.
version: 0.1.0
kubeVersion: ">=1.27.0-0"
keywords: [dns, gitops]
