# Calico's Typha, which takes a host port and so runs once on a node. The spare node leaves room for
# a rollout, and lets a node autoscaler remove a node. The top rung is the maximum: 8 replicas.
# Not for Calico installed by Tigera's operator, which sizes Typha itself: see docs/guides/platforms.md.
apiVersion: autoscaling.proportional.dev/v1
kind: ProportionalScaler
metadata:
  name: calico-typha
  namespace: kube-system
spec:
  scaleTargetRef:
    name: calico-typha
  ladder:
    nodesToReplicas: [[1, 1], [2, 2], [3, 3], [250, 4], [500, 5], [1000, 6], [1500, 7], [2000, 8]]
    includeUnschedulableNodes: true
  placementLimit:
    spareNodes: 1
