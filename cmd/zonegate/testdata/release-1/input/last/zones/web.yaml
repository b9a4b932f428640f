zones:
  example.com:
    records:
      - {name: "@", type: A, values: [192.0.2.1, 192.0.2.2]}
      - {name: "@", type: AAAA, value: "2001:db8::1"}
      - {name: "@", type: MX, value: 10 mx.example.net, ttl: 1h}
      - {name: "@", type: CAA, value: 0 issue "letsencrypt.org"}
      - {name: "@", type: TXT, value: v=spf1 mx -all}
      - {name: quoted, type: TXT, value: 'a "quoted" word; and café'}
      - {name: www, type: CNAME, value: "@"}
      - {name: "*.apps", type: A, value: 192.0.2.3}
      - {name: _sip._tcp, type: SRV, value: 10 5 5060 sip.example.net}
      - {name: child, type: NS, value: ns.example.net}
      - {name: home, from: wan}
      - {name: api, from: service/web/api}
    discover:
      - {kind: Ingress}
