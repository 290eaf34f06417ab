# Cluster DNS, with the ratios that Kubernetes' own add-on uses. Cordoned nodes count, because
# their pods still resolve names. Raise max before the cluster passes 1,600 nodes or 25,600 cores.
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
    min: 2
    max: 100
    includeUnschedulableNodes: true
