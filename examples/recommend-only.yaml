# For trying parameters, or for running beside another autoscaler before a migration: the
# recommendation appears in the status and the metrics, and the target is left alone.
apiVersion: autoscaling.proportional.dev/v1
kind: ProportionalScaler
metadata:
  name: coredns-preview
  namespace: kube-system
spec:
  scaleTargetRef:
    name: coredns
  suspend: true
  linear:
    coresPerReplica: 256
    nodesPerReplica: 16
    min: 2
    max: 100
    includeUnschedulableNodes: true
