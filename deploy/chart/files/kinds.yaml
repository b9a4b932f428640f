# The kinds that rbac.kinds may name, and where Kubernetes serves each. "needs" lists the other kinds that the names and
# addresses of its objects can depend on. A test compares this table with the one in zones/kind.go.
Ingress: {resource: ingresses, groups: [networking.k8s.io]}
Service: {resource: services, groups: [""], needs: [EndpointSlice, Node]}
Node: {resource: nodes, groups: [""]}
EndpointSlice: {resource: endpointslices, groups: [discovery.k8s.io]}

Gateway: {resource: gateways, groups: [gateway.networking.k8s.io], crd: true}
ListenerSet: {resource: listenersets, groups: [gateway.networking.k8s.io], crd: true}
HTTPRoute: {resource: httproutes, groups: [gateway.networking.k8s.io], crd: true, needs: [Gateway, ListenerSet]}
GRPCRoute: {resource: grpcroutes, groups: [gateway.networking.k8s.io], crd: true, needs: [Gateway, ListenerSet]}
TLSRoute: {resource: tlsroutes, groups: [gateway.networking.k8s.io], crd: true, needs: [Gateway, ListenerSet]}
TCPRoute: {resource: tcproutes, groups: [gateway.networking.k8s.io], crd: true, needs: [Gateway, ListenerSet]}
UDPRoute: {resource: udproutes, groups: [gateway.networking.k8s.io], crd: true, needs: [Gateway, ListenerSet]}

IngressRoute: {resource: ingressroutes, groups: [traefik.io, traefik.containo.us], crd: true}
IngressRouteTCP: {resource: ingressroutetcps, groups: [traefik.io, traefik.containo.us], crd: true}

IstioGateway: {resource: gateways, groups: [networking.istio.io], crd: true, needs: [Service, Ingress]}
VirtualService: {resource: virtualservices, groups: [networking.istio.io], crd: true, needs: [IstioGateway, Service, Ingress]}

Route: {resource: routes, groups: [route.openshift.io], crd: true}
HTTPProxy: {resource: httpproxies, groups: [projectcontour.io], crd: true}
DNSEndpoint: {resource: dnsendpoints, groups: [externaldns.k8s.io], crd: true}
Challenge: {resource: challenges, groups: [acme.cert-manager.io], crd: true}
