# external-dns and Zonegate give the same answers for these objects. same.zone has what external-dns wrote.

# What the shapes share.
apiVersion: v1
kind: Node
metadata:
  name: node-1
status: {addresses: [{type: ExternalIP, address: 198.51.100.1}, {type: InternalIP, address: 10.1.0.1}]}
---
apiVersion: v1
kind: Node
metadata:
  name: node-2
status: {addresses: [{type: ExternalIP, address: 198.51.100.2}, {type: InternalIP, address: 10.1.0.2}]}
---
apiVersion: v1
kind: Node
metadata:
  name: node-3
spec: {unschedulable: true}
status: {addresses: [{type: ExternalIP, address: 198.51.100.3}, {type: InternalIP, address: 10.1.0.3}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: main
  namespace: shapes-edge
spec:
  gatewayClassName: any
  listeners:
    - {name: web, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}
    - {name: tls, protocol: TLS, port: 443, allowedRoutes: {namespaces: {from: All}}}
    - {name: tcp, protocol: TCP, port: 5432, allowedRoutes: {namespaces: {from: All}}}
    - {name: udp, protocol: UDP, port: 53, allowedRoutes: {namespaces: {from: All}}}
status: {addresses: [{value: 192.0.2.20}]}
---
# Shape: an Ingress.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: plain
  namespace: shapes
spec: {rules: [{host: "plain.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: an Ingress with two rules and a TLS host.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: rules
  namespace: shapes
spec: {rules: [{host: "rule-1.same.example"}, {host: "rule-2.same.example"}], tls: [{hosts: [tls.same.example]}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: an Ingress with a wildcard.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: wild
  namespace: shapes
spec: {rules: [{host: "*.wild.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: an Ingress with both IP families.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: dual
  namespace: shapes
spec: {rules: [{host: "dual.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}, {ip: "192.0.2.2"}, {ip: "2001:db8::1"}]}}
---
# Shape: an Ingress behind a host name.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: named
  namespace: shapes
spec: {rules: [{host: "named.same.example"}]}
status: {loadBalancer: {ingress: [{hostname: lb.example.net}]}}
---
# Shape: an Ingress with an IP address and a host name.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: mixed
  namespace: shapes
spec: {rules: [{host: "mixed.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}, {hostname: lb.example.net}]}}
---
# Shape: an Ingress with no address.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: waiting
  namespace: shapes
spec: {rules: [{host: "waiting.same.example"}]}
---
# Shape: two Ingresses with one host.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: twin-1
  namespace: shapes
spec: {rules: [{host: "twins.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: twin-2
  namespace: shapes
spec: {rules: [{host: "twins.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.2"}]}}
---
# Shape: hostname, with a space and a last dot.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: more
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "more-1.same.example., more-2.same.example"
spec: {rules: [{host: "more.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: another controller.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: hidden
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/controller: "none"
spec: {rules: [{host: "hidden.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: an empty controller.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: hidden-empty
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/controller: ""
spec: {rules: [{host: "hidden-empty.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: the controller dns-controller.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: controlled
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/controller: "dns-controller"
spec: {rules: [{host: "controlled.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: only an Ingress's annotation.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: unlisted
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "listed.same.example"
    external-dns.alpha.kubernetes.io/ingress-hostname-source: "annotation-only"
spec: {rules: [{host: "unlisted.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: only an Ingress's rules.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: defined
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "undefined.same.example"
    external-dns.alpha.kubernetes.io/ingress-hostname-source: "Defined-Hosts-Only"
spec: {rules: [{host: "defined.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: an ingress-hostname-source that means nothing.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: slip
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/ingress-hostname-source: "annotation"
spec: {rules: [{host: "slip.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: a TTL in seconds.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: ttl-seconds
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/ttl: "60"
spec: {rules: [{host: "ttl-seconds.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: a TTL as a duration.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: ttl-duration
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/ttl: "1h30m"
spec: {rules: [{host: "ttl-duration.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: a TTL with a fraction.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: ttl-fraction
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/ttl: "1.5m"
spec: {rules: [{host: "ttl-fraction.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: a TTL of 0.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: ttl-zero
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/ttl: "0"
spec: {rules: [{host: "ttl-zero.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: a TTL of 1.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: ttl-one
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/ttl: "1"
spec: {rules: [{host: "ttl-one.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: a TTL that cannot be read.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: ttl-bad
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/ttl: "soon"
spec: {rules: [{host: "ttl-bad.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: a target of IP addresses.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: target-ips
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/target: "192.0.2.8, 192.0.2.9,2001:db8::9"
spec: {rules: [{host: "target-ips.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: a target that is a host.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: target-host
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/target: "tunnel.example.net."
spec: {rules: [{host: "target-host.same.example"}]}
---
# Shape: an empty target.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: target-empty
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/target: ""
spec: {rules: [{host: "target-empty.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: alias, at a provider that has none.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: alias
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/alias: "true"
spec: {rules: [{host: "alias.same.example"}]}
status: {loadBalancer: {ingress: [{hostname: lb.example.net}]}}
---
# Shape: other providers' annotations.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: tagged
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/cloudflare-proxied: "true"
    external-dns.alpha.kubernetes.io/cloudflare-tags: "a:b"
    external-dns.alpha.kubernetes.io/azure-tags: "a=b"
spec: {rules: [{host: "tagged.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: exclude, which neither knows.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: excluded
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/exclude: "true"
spec: {rules: [{host: "excluded.same.example"}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.1"}]}}
---
# Shape: a LoadBalancer Service.
apiVersion: v1
kind: Service
metadata:
  name: balanced
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "balanced.same.example"
spec: {type: LoadBalancer, ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.10"}]}}
---
# Shape: a Service behind a host name.
apiVersion: v1
kind: Service
metadata:
  name: balanced-named
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "balanced-named.same.example"
spec: {type: LoadBalancer, ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{hostname: lb.example.net}]}}
---
# Shape: a LoadBalancer Service with external IPs.
apiVersion: v1
kind: Service
metadata:
  name: external-ips
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "external-ips.same.example"
spec: {type: LoadBalancer, externalIPs: [192.0.2.11], ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.10"}]}}
---
# Shape: an ExternalName Service.
apiVersion: v1
kind: Service
metadata:
  name: external-name
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "external-name.same.example"
spec: {type: ExternalName, externalName: db.example.net, ports: [{port: 80}]}
---
# Shape: two Services with one host.
apiVersion: v1
kind: Service
metadata:
  name: pair-1
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "pair.same.example"
spec: {type: LoadBalancer, ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.10"}]}}
---
apiVersion: v1
kind: Service
metadata:
  name: pair-2
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "pair.same.example"
spec: {type: LoadBalancer, ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.12"}]}}
---
# Shape: a ClusterIP Service with a hostname.
apiVersion: v1
kind: Service
metadata:
  name: cluster-ip
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "cluster-ip.same.example"
spec: {type: ClusterIP, ports: [{port: 80}]}
---
# Shape: internal-hostname beside hostname.
apiVersion: v1
kind: Service
metadata:
  name: outer
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "outer.same.example"
    external-dns.alpha.kubernetes.io/internal-hostname: "inner.same.example"
spec: {type: LoadBalancer, clusterIP: 10.96.0.11, ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.10"}]}}
---
# Shape: internal-hostname on a ClusterIP Service.
apiVersion: v1
kind: Service
metadata:
  name: inner-only
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/internal-hostname: "inner-only.same.example"
spec: {clusterIP: 10.96.0.12, ports: [{port: 80}]}
---
# Shape: internal-hostname with a target.
apiVersion: v1
kind: Service
metadata:
  name: inner-target
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/internal-hostname: "inner-target.same.example"
    external-dns.alpha.kubernetes.io/target: "192.0.2.9"
spec: {type: ClusterIP, ports: [{port: 80}]}
---
# Shape: another controller's Service.
apiVersion: v1
kind: Service
metadata:
  name: hidden-service
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "hidden-service.same.example"
    external-dns.alpha.kubernetes.io/controller: "other"
spec: {type: LoadBalancer, ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.10"}]}}
---
# Shape: a headless Service, with a Pod that is not ready.
apiVersion: v1
kind: Service
metadata:
  name: db
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "db.same.example"
spec: {clusterIP: None, selector: {app: db}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: db-0
  namespace: shapes
  labels: {app: db}
spec: {nodeName: node-1, hostname: db-0, containers: [{name: app, image: app}]}
status: {phase: Running, hostIP: 10.1.0.1, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: db-1
  namespace: shapes
  labels: {app: db}
spec: {nodeName: node-2, hostname: db-1, containers: [{name: app, image: app}]}
status: {phase: Running, hostIP: 10.1.0.2, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: db-2
  namespace: shapes
  labels: {app: db}
spec: {nodeName: node-2, hostname: db-2, containers: [{name: app, image: app}]}
status: {phase: Running, hostIP: 10.1.0.2, conditions: [{type: Ready, status: "False"}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: db
  namespace: shapes
  labels: {kubernetes.io/service-name: db}
addressType: IPv4
endpoints:
  - {addresses: [10.2.0.1], nodeName: node-1, hostname: db-0, conditions: {ready: true}, targetRef: {kind: Pod, name: db-0}}
  - {addresses: [10.2.0.2], nodeName: node-2, hostname: db-1, conditions: {ready: true}, targetRef: {kind: Pod, name: db-1}}
  - {addresses: [10.2.0.3], nodeName: node-2, hostname: db-2, conditions: {ready: false}, targetRef: {kind: Pod, name: db-2}}
---
# Shape: a headless Service that publishes Pods that are not ready.
apiVersion: v1
kind: Service
metadata:
  name: peers
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "peers.same.example"
spec: {clusterIP: None, selector: {app: peers}, publishNotReadyAddresses: true, ports: [{port: 80}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: peer
  namespace: shapes
  labels: {app: peers}
spec: {nodeName: node-1, containers: [{name: app, image: app}]}
status: {phase: Running, hostIP: 10.1.0.1, conditions: [{type: Ready, status: "False"}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: peers
  namespace: shapes
  labels: {kubernetes.io/service-name: peers}
addressType: IPv4
endpoints:
  - {addresses: [10.2.0.4], nodeName: node-1, conditions: {ready: false}, targetRef: {kind: Pod, name: peer}}
---
# Shape: a headless Service at its Nodes' external addresses.
apiVersion: v1
kind: Service
metadata:
  name: on-nodes
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "on-nodes.same.example"
    external-dns.alpha.kubernetes.io/endpoints-type: "NodeExternalIP"
spec: {clusterIP: None, selector: {app: on-nodes}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: on-node
  namespace: shapes
  labels: {app: on-nodes}
spec: {nodeName: node-2, hostname: on-node, containers: [{name: app, image: app}]}
status: {phase: Running, hostIP: 10.1.0.2, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: on-nodes
  namespace: shapes
  labels: {kubernetes.io/service-name: on-nodes}
addressType: IPv4
endpoints:
  - {addresses: [10.2.0.5], nodeName: node-2, hostname: on-node, conditions: {ready: true}, targetRef: {kind: Pod, name: on-node}}
---
# Shape: a headless Service at its Pods' host addresses.
apiVersion: v1
kind: Service
metadata:
  name: on-hosts
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "on-hosts.same.example"
    external-dns.alpha.kubernetes.io/endpoints-type: "HostIP"
spec: {clusterIP: None, selector: {app: on-hosts}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: on-host
  namespace: shapes
  labels: {app: on-hosts}
spec: {nodeName: node-1, containers: [{name: app, image: app}]}
status: {phase: Running, hostIP: 10.1.0.1, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: on-hosts
  namespace: shapes
  labels: {kubernetes.io/service-name: on-hosts}
addressType: IPv4
endpoints:
  - {addresses: [10.2.0.6], nodeName: node-1, conditions: {ready: true}, targetRef: {kind: Pod, name: on-host}}
---
# Shape: internal-hostname on a headless Service.
apiVersion: v1
kind: Service
metadata:
  name: inner-pods
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/internal-hostname: "inner-pods.same.example"
spec: {clusterIP: None, selector: {app: inner-pods}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: inner-pod
  namespace: shapes
  labels: {app: inner-pods}
spec: {nodeName: node-1, containers: [{name: app, image: app}]}
status: {phase: Running, hostIP: 10.1.0.1, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: inner-pods
  namespace: shapes
  labels: {kubernetes.io/service-name: inner-pods}
addressType: IPv4
endpoints:
  - {addresses: [10.2.0.8], nodeName: node-1, conditions: {ready: true}, targetRef: {kind: Pod, name: inner-pod}}
---
# Shape: a NodePort Service, which leaves out the cordoned Node.
apiVersion: v1
kind: Service
metadata:
  name: ports
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "ports.same.example"
spec: {type: NodePort, selector: {app: ports}, ports: [{port: 80, nodePort: 30001}]}
---
# Shape: a NodePort Service with private access.
apiVersion: v1
kind: Service
metadata:
  name: ports-private
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "ports-private.same.example"
    external-dns.alpha.kubernetes.io/access: "private"
spec: {type: NodePort, selector: {app: ports-private}, ports: [{port: 80, nodePort: 30002}]}
---
# Shape: a NodePort Service with the traffic policy Local.
apiVersion: v1
kind: Service
metadata:
  name: ports-local
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "ports-local.same.example"
spec: {type: NodePort, selector: {app: ports-local}, externalTrafficPolicy: Local, ports: [{port: 80, nodePort: 30003}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: local
  namespace: shapes
  labels: {app: ports-local}
spec: {nodeName: node-2, containers: [{name: app, image: app}]}
status: {phase: Running, hostIP: 10.1.0.2, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: ports-local
  namespace: shapes
  labels: {kubernetes.io/service-name: ports-local}
addressType: IPv4
endpoints:
  - {addresses: [10.2.0.7], nodeName: node-2, conditions: {ready: true}, targetRef: {kind: Pod, name: local}}
---
# Shape: internal-hostname on a NodePort Service.
apiVersion: v1
kind: Service
metadata:
  name: ports-inner
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/internal-hostname: "ports-inner.same.example"
spec: {type: NodePort, selector: {app: ports-inner}, ports: [{port: 80, nodePort: 30004}]}
---
# Shape: an HTTPRoute.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: http
  namespace: shapes
spec: {hostnames: ["http.same.example"], parentRefs: [{namespace: shapes-edge, name: main}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: main}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
# Shape: a GRPCRoute.
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata:
  name: grpc
  namespace: shapes
spec: {hostnames: ["grpc.same.example"], parentRefs: [{namespace: shapes-edge, name: main}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: main}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
# Shape: a TLSRoute.
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: TLSRoute
metadata:
  name: passthrough
  namespace: shapes
spec: {hostnames: ["passthrough.same.example"], parentRefs: [{namespace: shapes-edge, name: main}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: main}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
# Shape: a TCPRoute.
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: TCPRoute
metadata:
  name: tcp
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "tcp.same.example"
spec: {parentRefs: [{namespace: shapes-edge, name: main}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: main}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
# Shape: a UDPRoute.
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: UDPRoute
metadata:
  name: udp
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "udp.same.example"
spec: {parentRefs: [{namespace: shapes-edge, name: main}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: main}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
# Shape: a refused route.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: refused
  namespace: shapes
spec: {hostnames: ["refused.same.example"], parentRefs: [{namespace: shapes-edge, name: main}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: main}, conditions: [{type: Accepted, status: "False", observedGeneration: 1}]}
---
# Shape: a route that takes its listener's host.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: single
  namespace: shapes-edge
spec:
  gatewayClassName: any
  listeners:
    - {name: web, protocol: HTTP, port: 80, hostname: "listener.same.example", allowedRoutes: {namespaces: {from: All}}}
status: {addresses: [{value: 192.0.2.21}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: hostless
  namespace: shapes
spec: {parentRefs: [{namespace: shapes-edge, name: single}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: single}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
# Shape: a route with a host outside its listener.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: apps
  namespace: shapes-edge
spec:
  gatewayClassName: any
  listeners:
    - {name: web, protocol: HTTP, port: 80, hostname: "*.apps.same.example", allowedRoutes: {namespaces: {from: All}}}
status: {addresses: [{value: 192.0.2.22}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: narrowed
  namespace: shapes
spec: {hostnames: ["in.apps.same.example", "out.same.example"], parentRefs: [{namespace: shapes-edge, name: apps}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: apps}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
# Shape: a route on two Gateways.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: both.apps
  namespace: shapes
spec: {hostnames: ["both.apps.same.example"], parentRefs: [{namespace: shapes-edge, name: main}, {namespace: shapes-edge, name: apps}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: main}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
    - {parentRef: {namespace: shapes-edge, name: apps}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
# Shape: a Gateway's target.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: tunnel
  namespace: shapes-edge
  annotations:
    external-dns.alpha.kubernetes.io/target: "tunnel.example.net"
spec:
  gatewayClassName: any
  listeners:
    - {name: web, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}
status: {addresses: [{value: 192.0.2.23}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: tunnelled
  namespace: shapes
spec: {hostnames: ["tunnelled.same.example"], parentRefs: [{namespace: shapes-edge, name: tunnel}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: tunnel}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
# Shape: only a route's annotation.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: route-unlisted
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "route-listed.same.example"
    external-dns.alpha.kubernetes.io/gateway-hostname-source: "annotation-only"
spec: {hostnames: ["route-unlisted.same.example"], parentRefs: [{namespace: shapes-edge, name: main}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: main}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
# Shape: only the annotation of a route with no hosts.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: only
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "only.apps.same.example"
    external-dns.alpha.kubernetes.io/gateway-hostname-source: "annotation-only"
spec: {parentRefs: [{namespace: shapes-edge, name: apps}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: apps}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
# Shape: only a route's own hosts.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: route-defined
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "route-undefined.same.example"
    external-dns.alpha.kubernetes.io/gateway-hostname-source: "defined-hosts-only"
    external-dns.alpha.kubernetes.io/ttl: "120"
spec: {hostnames: ["route-defined.same.example"], parentRefs: [{namespace: shapes-edge, name: main}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: main}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
# Shape: another controller's route.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: hidden-route
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/controller: "none"
spec: {hostnames: ["hidden-route.same.example"], parentRefs: [{namespace: shapes-edge, name: main}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: main}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
# Shape: a route on a ListenerSet.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: open
  namespace: shapes-edge
spec:
  gatewayClassName: any
  allowedListeners: {namespaces: {from: All}}
  listeners:
    - {name: web, protocol: HTTP, port: 80, hostname: "open.same.example", allowedRoutes: {namespaces: {from: All}}}
status: {addresses: [{value: 192.0.2.24}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata:
  name: extra
  namespace: shapes-edge
spec:
  parentRef: {name: open}
  listeners: [{name: extra, protocol: HTTP, port: 8080, hostname: "*.set.same.example", allowedRoutes: {namespaces: {from: All}}}]
status:
  conditions: [{type: Accepted, status: "True"}]
  listeners: [{name: extra, conditions: [{type: Accepted, status: "True"}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: in.set
  namespace: shapes
spec: {hostnames: ["in.set.same.example"], parentRefs: [{namespace: shapes-edge, name: extra, kind: ListenerSet}]}
status:
  parents:
    - {parentRef: {namespace: shapes-edge, name: extra, kind: ListenerSet}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
# Shape: a DNSEndpoint with addresses and a TTL.
apiVersion: externaldns.k8s.io/v1alpha1
kind: DNSEndpoint
metadata:
  name: addresses
  namespace: shapes
spec:
  endpoints:
    - {dnsName: spelled.same.example, recordType: A, recordTTL: 180, targets: [192.0.2.30, 192.0.2.31]}
    - {dnsName: spelled.same.example, recordType: AAAA, targets: ["2001:db8::30"]}
---
# Shape: a DNSEndpoint with other types.
apiVersion: externaldns.k8s.io/v1alpha1
kind: DNSEndpoint
metadata:
  name: types
  namespace: shapes
spec:
  endpoints:
    - {dnsName: spelled-name.same.example, recordType: CNAME, targets: [lb.example.net]}
    - {dnsName: mail.same.example, recordType: MX, targets: [10 mx.example.net]}
    - {dnsName: text.same.example, recordType: TXT, targets: [hello]}
    - {dnsName: child.same.example, recordType: NS, targets: [ns.example.net]}
---
# Shape: a DNSEndpoint with providerSpecific.
apiVersion: externaldns.k8s.io/v1alpha1
kind: DNSEndpoint
metadata:
  name: specific
  namespace: shapes
spec:
  endpoints:
    - {dnsName: specific.same.example, recordType: A, targets: [192.0.2.30],
       providerSpecific: [{name: external-dns.alpha.kubernetes.io/cloudflare-proxied, value: "true"}]}
---
# Shape: an IngressRoute with two hosts.
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata:
  name: traefik
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/target: "192.0.2.40"
spec: {routes: [{match: 'Host(`traefik-1.same.example`) || (Host(`traefik-2.same.example`) && PathPrefix(`/api`))'}]}
---
# Shape: an IngressRoute with no target.
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata:
  name: untargeted
  namespace: shapes
spec: {routes: [{match: 'Host(`untargeted.same.example`)'}]}
---
# Shape: an IngressRouteTCP.
apiVersion: traefik.io/v1alpha1
kind: IngressRouteTCP
metadata:
  name: sni
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/target: "192.0.2.40"
spec: {routes: [{match: 'HostSNI(`sni.same.example`) || HostSNI(`*`)'}]}
---
# Shape: an Istio Gateway, at the Service that it selects.
apiVersion: v1
kind: Service
metadata:
  name: istio-edge
  namespace: shapes
spec: {type: LoadBalancer, selector: {istio: edge}, ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{ip: "192.0.2.50"}]}}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata:
  name: istio
  namespace: shapes
spec: {selector: {istio: edge}, servers: [{port: {number: 80, name: http, protocol: HTTP}, hosts: [shapes/istio.same.example]}]}
---
# Shape: an Istio Gateway behind an Ingress.
apiVersion: networking.istio.io/v1
kind: Gateway
metadata:
  name: istio-behind
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/ingress: "plain"
spec: {selector: {istio: edge}, servers: [{port: {number: 80, name: http, protocol: HTTP}, hosts: [istio-behind.same.example]}]}
---
# Shape: a VirtualService.
apiVersion: networking.istio.io/v1
kind: Gateway
metadata:
  name: mesh-edge
  namespace: shapes
spec: {selector: {istio: edge}, servers: [{port: {number: 80, name: http, protocol: HTTP}, hosts: ["*"]}]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: shop
  namespace: shapes
spec: {hosts: [shop.vs.same.example], gateways: [mesh-edge, mesh]}
---
# Shape: a VirtualService with a target.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: moved
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/target: "192.0.2.9"
spec: {hosts: [moved.vs.same.example], gateways: [shapes/mesh-edge]}
---
# Shape: a VirtualService for the mesh alone.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: inside
  namespace: shapes
spec: {hosts: [inside.vs.same.example], gateways: [mesh]}
---
# Shape: an OpenShift Route.
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: openshift
  namespace: shapes
spec: {host: openshift.same.example}
status:
  ingress:
    - {host: openshift.same.example, routerName: default, routerCanonicalHostname: router.example.net, conditions: [{type: Admitted, status: "True"}]}
---
# Shape: an OpenShift Route that is not admitted.
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: unadmitted
  namespace: shapes
spec: {host: unadmitted.same.example}
status:
  ingress:
    - {host: unadmitted.same.example, routerName: default, routerCanonicalHostname: router.example.net, conditions: [{type: Admitted, status: "False"}]}
---
# Shape: an HTTPProxy.
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: contour
  namespace: shapes
  annotations:
    external-dns.alpha.kubernetes.io/hostname: "contour-more.same.example"
spec: {virtualhost: {fqdn: contour.same.example}}
status: {currentStatus: valid, loadBalancer: {ingress: [{ip: 192.0.2.60}]}}
---
# Shape: an HTTPProxy that is not valid.
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: invalid
  namespace: shapes
spec: {virtualhost: {fqdn: invalid.same.example}}
status: {currentStatus: invalid, loadBalancer: {ingress: [{ip: 192.0.2.60}]}}
