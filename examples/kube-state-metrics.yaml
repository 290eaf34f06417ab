# kube-state-metrics keeps the cluster's objects in memory. Its project withdrew these figures in
# 2021, so take them as a start, and learn your own with `proportional-scaler fit`. The memory limit
# is managed too, because a limit that stays fixed would cap the request. A restart leaves a gap in
# the metrics, so the pod is resized in place.
apiVersion: autoscaling.proportional.dev/v1
kind: ProportionalResizer
metadata:
  name: kube-state-metrics
  namespace: monitoring
spec:
  targetRef:
    name: kube-state-metrics
  containers:
    - name: kube-state-metrics
      requests:
        cpu: {step: 1m, nodesPerStep: 1, min: 100m, max: 4}
        memory: {step: 2Mi, nodesPerStep: 1, min: 250Mi, max: 12Gi}
      limits:
        memory: {step: 4Mi, nodesPerStep: 1, min: 500Mi, max: 24Gi}
  updateMode: InPlaceOrRollout
  headroom: 0.1
