# Series are in promtool's notation, one sample a minute. At each time under firing, exactly one alert fires.
- alert: ZonegateUpdatesFailing
  when: one provider keeps failing, and another fails once
  series:
    zonegate_dns_update_failures_total{namespace="a",provider="gandi"}: 0+1x20 20x20
    zonegate_dns_update_failures_total{namespace="a",provider="lan"}: 0x4 3x40
  quiet: [5m, 12m, 35m]
  firing: [14m, 18m, 20m]

- alert: ZonegateNotSyncing
  when: syncs stop at 10m and resume at 61m
  series:
    zonegate_leader{namespace="a",pod="1"}: 1x70
    zonegate_last_sync_timestamp_seconds{namespace="a",pod="1"}: 0+60x10 600x49 3660+60x9
  quiet: [10m, 29m, 62m]
  firing: [31m, 59m]
- alert: ZonegateNotSyncing
  when: it has never synced, beside an installation that does
  series:
    zonegate_leader{namespace="a",pod="1"}: 1x40
    zonegate_leader{namespace="b",pod="1"}: 1x40
    zonegate_last_sync_timestamp_seconds{namespace="b",pod="1"}: 0+60x40
  quiet: [1m, 19m]
  firing: [21m, 40m]
- alert: ZonegateNotSyncing
  when: a new leader at 30m never syncs
  series:
    zonegate_leader{namespace="a",pod="1"}: 1x30 stale
    zonegate_leader{namespace="a",pod="2"}: 0x30 1x30
    zonegate_last_sync_timestamp_seconds{namespace="a",pod="1"}: 0+60x30 stale
  quiet: [32m, 49m]
  firing: [51m, 60m]

- alert: ZonegateNoLeader
  when: a short failover, then a long one
  series:
    zonegate_leader{namespace="a",pod="1"}: 1x4 0x20
    zonegate_leader{namespace="a",pod="2"}: 0x5 1x4 0x10
    zonegate_leader{namespace="b",pod="1"}: 1x25
  quiet: [4m, 5m, 8m, 12m]
  firing: [14m]

- alert: ZonegatePodDown
  when: one of two replicas stops answering
  series:
    up{job="zonegate",namespace="a",pod="1"}: 1x20
    up{job="zonegate",namespace="a",pod="2"}: 1x4 0x15
    up{job="other",namespace="a",pod="3"}: 0x20
  quiet: [4m, 8m]
  firing: [11m]

- alert: ZonegateDown
  when: one replica stops answering, then the other
  series:
    up{job="zonegate",namespace="a",pod="1"}: 1x14 0x10
    up{job="zonegate",namespace="a",pod="2"}: 1x4 0x20
  quiet: [14m, 18m]
  firing: [21m]
- alert: ZonegateDown
  when: the pods of one installation in two are gone
  series:
    up{job="zonegate",namespace="a",pod="1"}: 1x4 stale
    up{job="zonegate",namespace="b",pod="1"}: 1x30
  quiet: [8m]
  firing: [11m, 30m]
- alert: ZonegateDown
  when: it was never scraped
  series:
    up{job="other"}: 1x10
  quiet: [4m]
  firing: [6m]

- alert: ZonegateAddressPending
  when: an object waits across a failover, then gets its address
  series:
    zonegate_objects_waiting_for_address{namespace="a",pod="1"}: 1x9 stale
    zonegate_objects_waiting_for_address{namespace="a",pod="2"}: _x10 1x10 0x20
  quiet: [14m, 22m, 40m]
  firing: [16m]

- alert: ZonegateWANIPStale
  when: detection of one family stops at 5m
  series:
    zonegate_wan_ip_detected_timestamp_seconds{namespace="a",family="ipv4"}: 0+60x30
    zonegate_wan_ip_failures_total{namespace="a",family="ipv4"}: 0+0.5x30
    zonegate_wan_ip_detected_timestamp_seconds{namespace="a",family="ipv6"}: 0+60x5 300x25
  quiet: [10m, 20m]
  firing: [23m, 30m]
- alert: ZonegateWANIPStale
  when: the address was never detected, until no record follows it
  series:
    zonegate_wan_ip_failures_total{namespace="a",family="ipv4"}: 1+1x15 16x15
  quiet: [5m, 25m]
  firing: [10m]

- alert: ZonegateTeamDegraded
  when: one team is Degraded and another Pending
  series:
    zonegate_team_health{namespace="a",team="a",health="Degraded"}: 1x15 0x5
    zonegate_team_health{namespace="a",team="b",health="Degraded"}: 0x20
    zonegate_team_health{namespace="a",team="b",health="Pending"}: 1x20
  quiet: [9m, 17m]
  firing: [11m]

- alert: ZonegateChangesHeld
  when: one team's changes stay held across a failover with a gap, and another's are approved in time
  series:
    zonegate_held_changes{namespace="a",team="a",pod="1"}: 3x100 stale
    zonegate_held_changes{namespace="a",team="a",pod="2"}: _x102 0 3x150 0x20
    zonegate_held_changes{namespace="a",team="b",pod="1"}: 1x200 0x80
  quiet: [235m, 260m]
  firing: [245m]

- alert: ZonegateSourceGone
  when: one team's object stays away, and another's is soon made again
  series:
    zonegate_sources_gone{namespace="a",team="a"}: 2x40 0x10
    zonegate_sources_gone{namespace="a",team="b"}: 1x10 0x40
  quiet: [29m, 45m]
  firing: [31m]

- alert: ZonegatePinExpiring
  when: a pin that ends at 30m is extended to 60m, and then expires
  series:
    zonegate_pin_expiry_timestamp_seconds{namespace="a",team="a"}: 1800x20 3600x45
  quiet: [14m, 22m, 44m, 61m]
  firing: [16m, 20m, 46m, 59m]
