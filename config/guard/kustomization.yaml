# The admission policies, for Kubernetes 1.36 and later. List this under `components`, beside config/default.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - policies.yaml
patches:
  - target: {kind: Deployment, name: proportional-scaler}
    patch: '[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--admission-policies"}]'
