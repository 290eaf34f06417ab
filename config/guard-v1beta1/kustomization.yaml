# In place of config/guard, for Kubernetes 1.34 and 1.35 with MutatingAdmissionPolicies turned on.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../guard
patches:
  - target: {kind: MutatingAdmissionPolicy|MutatingAdmissionPolicyBinding}
    patch: '[{"op": "replace", "path": "/apiVersion", "value": "admissionregistration.k8s.io/v1beta1"}]'
