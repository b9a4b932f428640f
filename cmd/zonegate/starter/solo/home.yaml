# The records. Names are relative to the zone, and "@" is the zone itself.
zones:
  example.com:
    records:
      - {name: "@", type: A, value: 192.0.2.1}
      - {name: www, type: CNAME, value: "@"}

      # This one would follow your public address. It needs the "wan" section of the configuration.
      # - {name: vpn, from: wan}
