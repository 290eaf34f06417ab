# For spare capacity under a node autoscaler. Point it at a Deployment of pause pods that request
# one core each, with a priority from -10 to -1. Real pods preempt them at once, and their Pending
# replacements make the autoscaler add a node. Below -10, Cluster Autoscaler by default adds no node
# for a pod. This keeps a tenth of the cores free, not counting nodes that are leaving.
apiVersion: autoscaling.proportional.dev/v1
kind: ProportionalScaler
metadata:
  name: headroom
  namespace: default
spec:
  scaleTargetRef:
    name: headroom
  nodes:
    excludeTaints:
      - key: ToBeDeletedByClusterAutoscaler
      - key: karpenter.sh/disrupted
  linear:
    coresPerReplica: 10
    max: 200
