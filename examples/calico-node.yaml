# A DaemonSet whose pods each talk to every other node, with the amounts of Kubernetes' Calico
# add-on. A rollout would restart a pod on every node, so they are resized in place, which needs
# little headroom. Where the status says that they cannot be, raise headroom to 0.5.
apiVersion: autoscaling.proportional.dev/v1
kind: ProportionalResizer
metadata:
  name: calico-node
  namespace: kube-system
spec:
  targetRef:
    kind: DaemonSet
    name: calico-node
  containers:
    - name: calico-node
      requests:
        cpu: {base: 80m, step: 20m, nodesPerStep: 10, max: 500m}
  updateMode: InPlaceOrRollout
  headroom: 0.1
  shrinkAfterSeconds: 604800
