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
