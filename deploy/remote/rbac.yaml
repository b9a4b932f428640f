apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zonegate-reader
rules:
  - apiGroups: [""]
    resources: [nodes, services]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways, grpcroutes, httproutes, listenersets, tcproutes, tlsroutes, udproutes]
    verbs: [list, watch]
  - apiGroups: [traefik.io, traefik.containo.us]
    resources: [ingressroutes, ingressroutetcps]
    verbs: [list, watch]
  - apiGroups: [networking.istio.io]
    resources: [gateways, virtualservices]
    verbs: [list, watch]
  - apiGroups: [route.openshift.io]
    resources: [routes]
    verbs: [list, watch]
  - apiGroups: [projectcontour.io]
    resources: [httpproxies]
    verbs: [list, watch]
  - apiGroups: [externaldns.k8s.io]
    resources: [dnsendpoints]
    verbs: [list, watch]
  - apiGroups: [acme.cert-manager.io]
    resources: [challenges]
    verbs: [list, watch]
  # To tell the deletion of an object from that of its whole CRD.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - challenges.acme.cert-manager.io
      - dnsendpoints.externaldns.k8s.io
      - gateways.gateway.networking.k8s.io
      - gateways.networking.istio.io
      - grpcroutes.gateway.networking.k8s.io
      - httpproxies.projectcontour.io
      - httproutes.gateway.networking.k8s.io
      - ingressroutes.traefik.containo.us
      - ingressroutes.traefik.io
      - ingressroutetcps.traefik.containo.us
      - ingressroutetcps.traefik.io
      - listenersets.gateway.networking.k8s.io
      - routes.route.openshift.io
      - tcproutes.gateway.networking.k8s.io
      - tlsroutes.gateway.networking.k8s.io
      - udproutes.gateway.networking.k8s.io
      - virtualservices.networking.istio.io
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zonegate-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: zonegate-reader}
subjects:
  - {kind: ServiceAccount, name: zonegate-reader}
