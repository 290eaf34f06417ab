# Cluster DNS where a node autoscaler adds and removes nodes all day. It scales down only after the
# cluster has been smaller for ten minutes, and then by about a third every three minutes. For pods
# that need a node each, it recommends no more than there are Linux nodes to run them. The exception
# is a cluster of one node: minReplicas still gives 2 there, and the second pod stays Pending.
apiVersion: autoscaling.proportional.dev/v1
kind: ProportionalScaler
metadata:
  name: coredns
  namespace: kube-system
spec:
  scaleTargetRef:
    name: coredns
  minReplicas: 2
  linear:
    coresPerReplica: 256
    nodesPerReplica: 16
    max: 100
    includeUnschedulableNodes: true
  placementLimit:
    selector:
      matchLabels: {kubernetes.io/os: linux}
    tolerations:
      - {key: CriticalAddonsOnly, operator: Exists}
      - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 600
      policies:
        - {type: Percent, value: 33, periodSeconds: 180}
