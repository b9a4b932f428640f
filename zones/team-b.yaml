# Team B keeps the apex: the web site, mail and certificates.
strategy: FullSync # DryRun plans and reports but holds every change; Disabled does nothing
zones:
  example.com:
    ttl: 1h
    records:
      - {name: "@", type: A, value: 198.51.100.10}
      - {name: "@", type: AAAA, value: "2001:db8::10"}
      - {name: www, type: CNAME, value: "@"}

      - name: "@"
        type: MX
        values:
          - 10 mx1.example.net
          - 20 mx2.example.net
      - name: "@"
        type: TXT
        value: v=spf1 include:spf.example.net -all
      - name: _dmarc
        type: TXT
        value: v=DMARC1; p=reject; rua=mailto:dmarc@example.com

      - {name: "@", type: CAA, value: 0 issue "letsencrypt.org"}
