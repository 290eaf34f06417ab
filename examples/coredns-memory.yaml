# CoreDNS's memory follows pods and services, not nodes. Its authors advise 54 MB, and 1 MB for each
# 1,000 of them. Use this beside coredns.yaml, which sets the replicas. The operator must be allowed
# to list both kinds: add them to the chart's rbac.countKinds.
apiVersion: autoscaling.proportional.dev/v1
kind: ProportionalResizer
metadata:
  name: coredns
  namespace: kube-system
spec:
  targetRef:
    name: coredns
  inputs:
    - {name: pods, kind: Pod, allNamespaces: true}
    - {name: services, kind: Service, allNamespaces: true}
  containers:
    - name: coredns
      requests:
        memory:
          base: 54M
          step: 1M
          inputsPerStep: {pods: 1000, services: 1000}
          combine: Sum
          min: 70Mi
          max: 1Gi
      limits:
        memory:
          base: 108M
          step: 2M
          inputsPerStep: {pods: 1000, services: 1000}
          combine: Sum
          min: 170Mi
          max: 2Gi
  updateMode: InPlaceOrRollout
  headroom: 0.1
