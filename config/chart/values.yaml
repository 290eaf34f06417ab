# ProportionalScalers to create, by name. `kubectl explain pscaler.spec` describes the spec.
#   coredns:
#     namespace: kube-system
#     spec:
#       scaleTargetRef: {name: coredns}
#       linear: {coresPerReplica: 256, nodesPerReplica: 16, min: 2, max: 100, includeUnschedulableNodes: true}
# An entry may set `name`, which defaults to its key, and may list `namespaces` in place of `namespace`.
scalers: {}

# ProportionalResizers to create, in the same form. The operator is allowed to patch their targets,
# and to list the pods, LimitRanges and ResourceQuotas of those namespaces. With
# `updateMode: InPlaceOrRollout`, it may also resize and evict those pods. For a StatefulSet, it may
# evict them in either mode.
#   metrics-server:
#     namespace: kube-system
#     spec:
#       targetRef: {name: metrics-server}
#       containers:
#         - name: metrics-server
#           requests:
#             cpu: {step: 1m, nodesPerStep: 1, min: 100m, max: 6}
#             memory: {step: 2Mi, nodesPerStep: 1, min: 200Mi, max: 12Gi}
resizers: {}

# The namespaces whose scalers and resizers are served. Empty means all. With a list, the operator
# gets a Role in each, which must exist, and cluster-wide it may only read nodes.
watchNamespaces: []

admissionPolicies:
  # The guard, with which a deploy changes no count, request or limit that the operator manages; the
  # policy that sizes new pods; and one against older CRDs. auto installs each where the cluster
  # serves it. Or true, or false.
  enabled: auto

rbac:
  # Allow patching HorizontalPodAutoscalers, for scalers that set an HPA's floor.
  scaleHorizontalPodAutoscalers: false
  # Allow patching KEDA's ScaledObjects, for scalers that set their minReplicaCount.
  scaleScaledObjects: false
  # Allow scaling further kinds, as in {apiGroup: argoproj.io, resource: rollouts}.
  scaleOtherKinds: []
  # Allow listing the kinds that inputs count, as in {apiGroup: "", resource: pods}. With
  # watchNamespaces, add allNamespaces: true to an entry to allow it outside those namespaces too.
  countKinds: []
  # Allow what `resizers` allows for the targets of other resizers, as in
  # {namespace: kube-system, kind: DaemonSet, name: calico-node}. Add inPlace: true for a resizer
  # with `updateMode: InPlaceOrRollout`.
  resizeWorkloads: []
  # Let the built-in admin and edit roles write scalers and resizers, and view read them.
  aggregateToDefaultRoles: true

image:
  # The source tree names the image that `make image` builds. A published chart names the published image.
  repository: localhost/proportional-scaler
  # Empty means the chart's appVersion.
  tag: ""
  # As in sha256:..., to pin the tag.
  digest: ""
  pullPolicy: IfNotPresent
# As in {name: registry-login}.
imagePullSecrets: []

# One replica leads, and the others stand by.
replicaCount: 2
# Sized for 5,000 nodes, 1,000 scalers and 100 resizers: see docs/reference/performance.md.
resources:
  requests:
    cpu: 50m
    memory: 40Mi
  limits:
    memory: 128Mi

priorityClassName: system-cluster-critical
podDisruptionBudget:
  enabled: true
nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - {key: CriticalAddonsOnly, operator: Exists}
# Replicas prefer different nodes and zones, unless this has a podAntiAffinity of its own.
affinity: {}
topologySpreadConstraints: []

# For metrics and probes. [::] serves both IPv4 and IPv6, or IPv4 alone on a node that has no IPv6.
httpAddress: "[::]:8080"
# The node's resolver, so that the operator does not depend on the DNS that it scales.
dnsPolicy: Default
# text or json.
logFormat: text
# As in {name: RUST_LOG, value: debug}.
extraEnv: []

# Labels for every object and for the pods.
commonLabels: {}
podLabels: {}
podAnnotations: {}

# These two need the Prometheus Operator's CRDs. Give them the labels that your Prometheus selects.
serviceMonitor:
  enabled: false
  labels: {}
  # Empty means Prometheus's own interval.
  interval: ""
prometheusRule:
  enabled: false
  labels: {}
  # Where your on-call reads docs/monitoring.md.
  runbookUrl: docs/monitoring.md

# A ConfigMap with the dashboard, for Grafana's sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
