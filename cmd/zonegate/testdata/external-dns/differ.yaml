# These objects are answered differently, as docs/migrating.md says. differ.zone has what external-dns wrote, and
# differ-zonegate.zone what Zonegate does.

# Shape: a weight of 0.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: weighted
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/set-identifier: "blue"
    external-dns.alpha.kubernetes.io/aws-weight: "0"
spec: {rules: [{host: "weighted.differ.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: an endpoint with a setIdentifier.
apiVersion: externaldns.k8s.io/v1alpha1
kind: DNSEndpoint
metadata:
  name: weighted
  namespace: shapes
spec:
  endpoints:
    - {dnsName: weighted-endpoint.differ.example, recordType: A, setIdentifier: blue, targets: [192.0.2.30]}
---
# Shape: a cloudflare-proxied that cannot be read.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: proxied
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/cloudflare-proxied: "yes"
spec: {rules: [{host: "proxied.differ.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: a gateway-hostname-source that means nothing.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: route-slip
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/gateway-hostname-source: "annotation"
spec: {hostnames: ["route-slip.differ.example"], parentRefs: [{namespace: shapes-edge, name: main}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: main}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
# Shape: a route's own target.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: route-target
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/target: "192.0.2.9"
spec: {hostnames: ["route-target.differ.example"], parentRefs: [{namespace: shapes-edge, name: main}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: main}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
# Shape: a target with an IP address and a host.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: target-mixed
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/target: "192.0.2.9,lb.example.net"
spec: {rules: [{host: "target-mixed.differ.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: a TTL in days.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: ttl-days
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/ttl: "1d"
spec: {rules: [{host: "ttl-days.differ.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: the controller zonegate.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: ours
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/controller: "zonegate"
spec: {rules: [{host: "ours.differ.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: the newer prefix.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: newer
  namespace: shapes
  annotations:
    external-dns.kubernetes.io/ttl: "60"
spec: {rules: [{host: "newer.differ.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: another controller's IngressRoute.
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata:
  name: hidden
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/target: "192.0.2.40"
    external-dns.alpha.kubernetes.io/controller: "none"
spec: {routes: [{match: 'Host(`hidden.differ.example`)'}]}
---
# Shape: a DNSEndpoint's TTL annotation.
apiVersion: externaldns.k8s.io/v1alpha1
kind: DNSEndpoint
metadata:
  name: annotated
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/ttl: "60"
spec:
  endpoints:
    - {dnsName: annotated.differ.example, recordType: A, targets: [192.0.2.30]}
---
# Shape: objects of two kinds with one host.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: kinds
  namespace: shapes
spec: {rules: [{host: "kinds.differ.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
apiVersion: v1
kind: Service
metadata:
  name: kinds
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "kinds.differ.example"
spec: {type: LoadBalancer, ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.10"}]}}
---
# Shape: a ClusterIP Service with external IPs.
apiVersion: v1
kind: Service
metadata:
  name: cluster-external
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "cluster-external.differ.example"
spec: {externalIPs: [192.0.2.11], ports: [{port: 80}]}
---
# Shape: a negated host in an IngressRoute.
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata:
  name: negated
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/target: "192.0.2.40"
spec: {routes: [{match: 'PathPrefix(`/`) && !Host(`negated.differ.example`)'}]}
---
# Shape: a Pod's own target.
apiVersion: v1
kind: Service
metadata:
  name: pod-target
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "pod-target.differ.example"
spec: {clusterIP: None, selector: {app: pod-target}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: targeted
  namespace: shapes
  labels: {app: pod-target}
  annotations:
    external-dns.alpha.kubernetes.io/target: "192.0.2.9"
spec: {nodeName: node-1, containers: [{name: app, image: app}]}
status: {phase: Running, hostIP: 10.1.0.1, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: pod-target
  namespace: shapes
  labels: {kubernetes.io/service-name: pod-target}
addressType: IPv4
endpoints:
  - {addresses: [10.2.0.9], nodeName: node-1, conditions: {ready: true}, targetRef: {kind: Pod, name: targeted}}
---
# Shape: a Node with a full name. It has the addresses of node-1, so that it adds none to the NodePort Services.
apiVersion: v1
kind: Node
metadata:
  name: node-4.differ.example
status: {addresses: [{type: ExternalIP, address: 198.51.100.1}, {type: InternalIP, address: 10.1.0.1}]}
---
# Shape: a NodePort Service with external IPs.
apiVersion: v1
kind: Service
metadata:
  name: ports-external
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "ports-external.differ.example"
spec: {type: NodePort, selector: {app: ports-external}, externalIPs: [192.0.2.11], ports: [{port: 80, nodePort: 30005}]}
---
# Shape: an access that means nothing.
apiVersion: v1
kind: Service
metadata:
  name: ports-slip
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "ports-slip.differ.example"
    external-dns.alpha.kubernetes.io/access: "privat"
spec: {type: NodePort, selector: {app: ports-slip}, ports: [{port: 80, nodePort: 30006}]}
---
# Shape: a Pod with a hostname that its EndpointSlice lacks.
apiVersion: v1
kind: Service
metadata:
  name: unnamed
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "unnamed.differ.example"
spec: {clusterIP: None, selector: {app: unnamed}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: lone
  namespace: shapes
  labels: {app: unnamed}
spec: {nodeName: node-1, hostname: lone, containers: [{name: app, image: app}]}
status: {phase: Running, hostIP: 10.1.0.1, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: unnamed
  namespace: shapes
  labels: {kubernetes.io/service-name: unnamed}
addressType: IPv4
endpoints:
  - {addresses: [10.2.0.10], nodeName: node-1, conditions: {ready: true}, targetRef: {kind: Pod, name: lone}}
---
# Shape: a host in double quotes in an IngressRoute.
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata:
  name: quoted
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/target: "192.0.2.40"
spec: {routes: [{match: 'Host("quoted.differ.example")'}]}
---
# Shape: an OpenShift Route that is not admitted, with a hostname and a target.
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: turned-down
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "annotated-route.differ.example"
    external-dns.alpha.kubernetes.io/target: "192.0.2.9"
spec: {host: turned-down.differ.example}
status:
  ingress:
    - {host: turned-down.differ.example, routerName: default, routerCanonicalHostname: router.example.net, conditions: [{type: Admitted, status: "False"}]}
