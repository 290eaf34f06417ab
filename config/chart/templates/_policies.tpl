{{/* The apiVersion in which to install a kind of admission policy, or nothing. Takes a list of the root context and the kind. */}}
{{- define "proportional-scaler.policyVersion" -}}
{{- $root := first . -}}
{{- /* The value is absent after `helm upgrade --reuse-values` from a release that lacked it, and then means auto. */ -}}
{{- $wanted := ($root.Values.admissionPolicies | default dict).enabled | toString -}}
{{- $group := "admissionregistration.k8s.io" -}}
{{- if eq $wanted "false" -}}
{{- else if $root.Capabilities.APIVersions.Has (printf "%s/v1/%s" $group (last .)) -}}
{{- $group }}/v1
{{- else if $root.Capabilities.APIVersions.Has (printf "%s/v1beta1/%s" $group (last .)) -}}
{{- $group }}/v1beta1
{{- else if eq $wanted "true" -}}
{{- /* `helm template` knows no kinds, so the version of Kubernetes decides. */ -}}
{{- $stableFrom := get (dict "MutatingAdmissionPolicy" "1.36" "ValidatingAdmissionPolicy" "1.30") (last .) -}}
{{- $group }}/{{ semverCompare (printf ">=%s.0-0" $stableFrom) $root.Capabilities.KubeVersion.Version | ternary "v1" "v1beta1" }}
{{- end -}}
{{- end -}}

{{/* Not empty if the release installs the guard. */}}
{{- define "proportional-scaler.guardVersion" -}}
{{- include "proportional-scaler.policyVersion" (list . "MutatingAdmissionPolicy") -}}
{{- end -}}

{{/* A policy's or a binding's metadata. Takes a list of the root context and the end of the name. */}}
{{- define "proportional-scaler.policyMetadata" -}}
name: {{ include "proportional-scaler.name" (first .) }}.{{ last . }}
labels:
  {{- include "proportional-scaler.labels" (list (first .) dict) | nindent 2 }}
{{- end -}}

{{/* The policy in guard/NAME.yaml, and its binding. Takes root, name, the kind of its parameter, and further conditions. */}}
{{- define "proportional-scaler.mutatingPolicy" -}}
{{- $version := include "proportional-scaler.guardVersion" .root }}
{{- $policy := .root.Files.Get (printf "guard/%s.yaml" .name) | fromYaml }}
---
apiVersion: {{ $version }}
kind: MutatingAdmissionPolicy
metadata:
  {{- include "proportional-scaler.policyMetadata" (list .root .name) | nindent 2 }}
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  paramKind: {apiVersion: autoscaling.proportional.dev/v1, kind: {{ .kind }}}
  matchConditions:
    {{- concat .conditions $policy.matchConditions | toYaml | nindent 4 }}
  {{- omit $policy "matchConditions" | toYaml | nindent 2 }}
---
apiVersion: {{ $version }}
kind: MutatingAdmissionPolicyBinding
metadata:
  {{- include "proportional-scaler.policyMetadata" (list .root .name) | nindent 2 }}
spec:
  policyName: {{ include "proportional-scaler.name" .root }}.{{ .name }}
  # The policy runs once for each of them in the request's namespace.
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  {{- with .root.Values.watchNamespaces }}
  matchResources:
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
  {{- end }}
{{- end -}}
