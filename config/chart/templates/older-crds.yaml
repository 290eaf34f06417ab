{{- /* Helm 4's install applies a chart's CRDs over the cluster's. Argo CD and Flux do so in a rollback, which must go through. */}}
{{- with $version := include "proportional-scaler.policyVersion" (list . "ValidatingAdmissionPolicy") }}
{{- range $name, $action := dict "refuse-older-crds" "Deny" "warn-of-older-crds" "Warn" }}
---
apiVersion: {{ $version }}
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "proportional-scaler.policyMetadata" (list $ $name) | nindent 2 }}
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - operations: [UPDATE]
        apiGroups: [apiextensions.k8s.io]
        apiVersions: [v1]
        resources: [customresourcedefinitions]
        resourceNames: [proportionalscalers.autoscaling.proportional.dev, proportionalresizers.autoscaling.proportional.dev]
  matchConditions:
    - name: writer
      expression: request.options.?fieldManager.orValue('') {{ eq $action "Deny" | ternary "==" "!=" }} 'helm'
  variables:
    # A schema's title gives its number of fields, which only grows.
    - name: fields
      expression: |-
        [dyn(oldObject), dyn(object)].map(crd,
          int('0' + crd.spec.versions[0].schema.openAPIV3Schema.?title.orValue('').find('[0-9]+')))
  validations:
    - expression: variables.fields.isSorted()
      {{- if eq $action "Deny" }}
      message: >-
        this CRD is older than the cluster's, and would drop the newer fields from every object of its kind.
        Pass --skip-crds to helm install: an older operator works with the newer CRDs
      {{- else }}
      message: >-
        this CRD is older than the one that it replaces, so the newer fields are dropped from every object of its kind.
        Apply the newest release's CRDs again: an older operator works with them
      {{- end }}
---
apiVersion: {{ $version }}
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "proportional-scaler.policyMetadata" (list $ $name) | nindent 2 }}
spec:
  policyName: {{ include "proportional-scaler.name" $ }}.{{ $name }}
  validationActions: [{{ $action }}]
{{- end }}
{{- end }}
