# Team A runs the shop. Names are relative to the zone.
zones:
  example.com:
    ttl: 5m
    records:
      - {name: a, type: A, values: [192.0.2.1, 192.0.2.2]}
      - {name: docs.a, type: CNAME, value: acme.github.io, note: built from the docs repository}

      # These follow their source, with no commit. While it is unknown they stay as they are.
      - {name: home.a, from: wan}
      - {name: api.a, from: service/team-a/api}

    # Publish the hosts of the team's Ingresses that carry this label.
    discover:
      - kind: Ingress
        labels: dns=public
