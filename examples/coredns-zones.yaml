# Cluster DNS that outlives the loss of a zone. Three zones get at least 6 replicas, then 9, 12 and
# so on. A replica count does not place pods: give the Deployment a topologySpreadConstraint on
# topology.kubernetes.io/zone too. Kubernetes ignores that constraint when it scales down.
apiVersion: autoscaling.proportional.dev/v1
kind: ProportionalScaler
metadata:
  name: coredns
  namespace: kube-system
spec:
  scaleTargetRef:
    name: coredns
  linear:
    coresPerReplica: 256
    nodesPerReplica: 16
    max: 99 # a multiple of three, as max wins over even
    includeUnschedulableNodes: true
  zones:
    minReplicasPerZone: 2
    even: true
