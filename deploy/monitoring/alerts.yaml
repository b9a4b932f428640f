# docs/operating.md says what to do about each alert. Without the Prometheus Operator, spec is a plain rule file.
# Every rule drops the pod's labels where it can, so that a failover does not restart its clock.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: zonegate
spec:
  groups:
    - name: zonegate
      rules:
        - alert: ZonegateUpdatesFailing
          # The wait is longer than the window, so one failure that a retry mends is not enough.
          expr: sum by (namespace, provider) (increase(zonegate_dns_update_failures_total[10m])) > 0
          for: 12m
          labels: {severity: warning}
          annotations:
            summary: Changes to DNS keep failing at provider {{ $labels.provider }}.
            description: "See the cause with: kubectl get dnssyncs -n {{ $labels.namespace }}"
        - alert: ZonegateNotSyncing
          # The timestamp is absent until a leader's first sync, so ask: running now and 20 minutes ago, and no sync since?
          expr: |
            max by (namespace) (zonegate_leader)
              and max by (namespace) (max_over_time(zonegate_leader[1h] offset 20m))
              unless time() - max by (namespace) (max_over_time(zonegate_last_sync_timestamp_seconds[20m])) < 20 * 60
          labels: {severity: critical}
          annotations:
            summary: No zone has been synced for 20 minutes.
            description: "DNS follows neither Git nor the cluster. See: kubectl describe configmap zonegate-status -n {{ $labels.namespace }}"
        - alert: ZonegateNoLeader
          expr: max by (namespace) (zonegate_leader) == 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: No replica is the leader, so nothing is applied.
            description: "See: kubectl describe lease zonegate -n {{ $labels.namespace }}"
        - alert: ZonegatePodDown
          expr: up{job="zonegate"} == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: Replica {{ $labels.pod }} does not answer.
            description: "See: kubectl describe pod {{ $labels.pod }} -n {{ $labels.namespace }}"
        - alert: ZonegateDown
          # An installation seen in the last day has no replica that answers, or there is none at all.
          expr: |
            (max by (namespace) (max_over_time(up{job="zonegate"}[1d])) unless max by (namespace) (up{job="zonegate"} == 1))
              or absent_over_time(up{job="zonegate"}[1d])
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica of Zonegate answers.
            description: "DNS stays as it is. See: kubectl get pods -A -l app.kubernetes.io/name=zonegate"
        - alert: ZonegateAddressPending
          expr: max by (namespace) (zonegate_objects_waiting_for_address) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} Services or Ingresses that records follow have no load balancer address."
            description: "See which with: kubectl describe configmap zonegate-status -n {{ $labels.namespace }}"
        - alert: ZonegateWANIPStale
          # The second half is for a leader that has never detected the address, and so has no timestamp.
          expr: |
            time() - max by (namespace, family) (zonegate_wan_ip_detected_timestamp_seconds) > 10 * 60
              or (
                sum by (namespace, family) (increase(zonegate_wan_ip_failures_total[5m])) > 0
                  unless max by (namespace, family) (zonegate_wan_ip_detected_timestamp_seconds)
              )
          for: 6m
          labels: {severity: warning}
          annotations:
            summary: The WAN address ({{ $labels.family }}) cannot be detected.
            description: Records keep the last known address. Check that the pods can reach wan.detectors.
        - alert: ZonegateTeamDegraded
          expr: max by (namespace, team) (zonegate_team_health{health="Degraded"}) == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Team {{ $labels.team }} is Degraded.
            description: "See the cause with: kubectl describe dnssyncs -n {{ $labels.namespace }}"
        - alert: ZonegateChangesHeld
          # The window covers a failover, in which no replica knows yet what is held.
          expr: max by (namespace, team) (max_over_time(zonegate_held_changes[3m])) > 0
          for: 4h
          labels: {severity: warning}
          annotations:
            summary: Changes of team {{ $labels.team }} have waited for approval for 4 hours.
            description: "See the plan id with: kubectl describe dnssyncs -n {{ $labels.namespace }}"
        - alert: ZonegateSourceGone
          expr: max by (namespace, team) (max_over_time(zonegate_sources_gone[3m])) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} names of team {{ $labels.team }} follow a cluster object that does not exist."
            description: "They keep their last address, which may pass to someone else. See which with: zonegate audit"
        - alert: ZonegatePinExpiring
          expr: min by (namespace, team) (zonegate_pin_expiry_timestamp_seconds) - time() < 15 * 60 > 0
          labels: {severity: warning}
          annotations:
            summary: A pin of team {{ $labels.team }} expires in {{ $value | humanizeDuration }}.
            description: The value in Git then returns. Merge the fix, or pin the name again.
