{{- /* The files in guard/ say what each policy does. This adds when it does so, which they have in common. */}}
{{- with $version := include "proportional-scaler.guardVersion" . }}
{{- $writers := dict
  "keep" "!(request.options.?fieldManager.orValue('') in ['proportional-scaler', 'kubectl-edit', 'kubectl-patch', 'kubectl-set', 'incident'])"
  "release" "request.options.?fieldManager.orValue('') == 'proportional-scaler'"
}}
{{- $parameters := dict
  "count" (dict "kind" "ProportionalScaler" "target" "scaleTargetRef")
  "resources" (dict "kind" "ProportionalResizer" "target" "targetRef")
}}
{{- range $verb, $writer := $writers }}
{{- range $noun, $parameter := $parameters }}
{{- $name := printf "%s-%s" $verb $noun }}
{{- $policy := $.Files.Get (printf "guard/%s.yaml" $name) | fromYaml }}
---
apiVersion: {{ $version }}
kind: MutatingAdmissionPolicy
metadata:
  {{- include "proportional-scaler.policyMetadata" (list $ $name) | nindent 2 }}
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  paramKind: {apiVersion: autoscaling.proportional.dev/v1, kind: {{ $parameter.kind }}}
  matchConditions:
    - name: guarded
      expression: |-
        params.spec.{{ $parameter.target }}.name == request.name &&
        params.?status.?guarded.orValue(false) && params.status.guard.uid == oldObject.metadata.uid
    # The status says so too, but only while the operator runs.
    - name: in-force
      expression: "!params.spec.?suspend.orValue(false) && !has(params.metadata.deletionTimestamp)"
    - name: writer
      expression: {{ quote $writer }}
    {{- toYaml $policy.matchConditions | nindent 4 }}
  {{- omit $policy "matchConditions" | toYaml | nindent 2 }}
---
apiVersion: {{ $version }}
kind: MutatingAdmissionPolicyBinding
metadata:
  {{- include "proportional-scaler.policyMetadata" (list $ $name) | nindent 2 }}
spec:
  policyName: {{ include "proportional-scaler.name" $ }}.{{ $name }}
  # The policy runs once for each of them in the request's namespace.
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  {{- with $.Values.watchNamespaces }}
  matchResources:
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
