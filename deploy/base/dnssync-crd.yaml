apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dnssyncs.zonegate.io
  labels:
    app.kubernetes.io/name: zonegate
spec:
  group: zonegate.io
  scope: Namespaced
  names:
    kind: DNSSync
    listKind: DNSSyncList
    plural: dnssyncs
    singular: dnssync
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Health, type: string, jsonPath: .status.health}
        - {name: Strategy, type: string, jsonPath: .status.strategy}
        - {name: Records, type: integer, jsonPath: .status.records}
        - {name: Held, type: integer, jsonPath: .status.held}
        - {name: Plan, type: string, jsonPath: .status.planId}
        - {name: Commit, type: string, jsonPath: .status.shortCommit}
        - {name: Reason, type: string, jsonPath: ".status.reasons[0]"}
        - {name: Team, type: string, jsonPath: .status.team, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp, priority: 1}
      schema:
        openAPIV3Schema:
          description: >-
            DNSSync shows how one team's DNS records stand. Zonegate creates, updates and removes it.
            It has no spec, since Git is the only input.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            status:
              type: object
              # So that health checks wait for the first status.
              default: {observedGeneration: -1}
              properties:
                observedGeneration: {type: integer, format: int64}
                team:
                  description: The team's name as Git spells it.
                  type: string
                health:
                  description: Ready (in sync), Pending (held or waiting) or Degraded (an error).
                  type: string
                strategy:
                  description: FullSync, DryRun or Disabled.
                  type: string
                records:
                  description: The team's desired record sets, counted at each provider.
                  type: integer
                held:
                  description: Changes that wait for approval.
                  type: integer
                planId:
                  description: The id that approves the held changes.
                  type: string
                approveIn:
                  description: The file into which the plan id is best pasted.
                  type: string
                commit:
                  description: The commit in force.
                  type: string
                shortCommit:
                  description: The start of the commit's hash.
                  type: string
                reasons:
                  description: Why the team is not Ready, the gravest first.
                  type: array
                  items: {type: string}
                conditions:
                  description: Ready; also Reconciling while Pending, and Stalled while Degraded.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: {type: integer, format: int64}
