# For a workload that KEDA already scales on load. Cluster size sets the ScaledObject's
# minReplicaCount, so min, max and the CURRENT column are about that floor, not the pods.
# The operator needs the chart's rbac.scaleScaledObjects.
apiVersion: autoscaling.proportional.dev/v1
kind: ProportionalScaler
metadata:
  name: worker
  namespace: default
spec:
  scaleTargetRef:
    kind: ScaledObject
    name: worker
  linear:
    nodesPerReplica: 8
    min: 2
    max: 40
