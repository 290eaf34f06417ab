{{/* A role and its binding to the operator. Takes root, suffix, rules and, for a Role, namespace. */}}
{{- define "proportional-scaler.grant" -}}
{{- $account := include "proportional-scaler.name" .root -}}
{{- $name := printf "%s:%s" $account .suffix -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) -}}
{{- $metadata := dict "name" $name "labels" (include "proportional-scaler.labels" (list .root dict) | fromYaml) -}}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- trim .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $account }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end -}}

{{- define "proportional-scaler.nodeRules" -}}
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
{{- end -}}

{{- define "proportional-scaler.leaseRules" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "proportional-scaler.name" . }}]
  verbs: [get, update]
# RBAC cannot limit a create by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
{{- end -}}

{{- define "proportional-scaler.scalingRules" -}}
- apiGroups: [autoscaling.proportional.dev]
  resources: [proportionalscalers, proportionalresizers]
  verbs: [list, watch]
- apiGroups: [autoscaling.proportional.dev]
  resources: [proportionalscalers/status, proportionalresizers/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
- apiGroups: [apps]
  resources: [daemonsets, deployments, replicasets, statefulsets]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments/scale, replicasets/scale, statefulsets/scale]
  verbs: [get, patch]
- apiGroups: [""]
  resources: [replicationcontrollers]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [replicationcontrollers/scale]
  verbs: [get, patch]
# To leave alone a workload that an HPA scales.
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch]
{{- if .Values.rbac.scaleHorizontalPodAutoscalers }}
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [get, patch]
{{- end }}
{{- if .Values.rbac.scaleScaledObjects }}
- apiGroups: [keda.sh]
  resources: [scaledobjects]
  verbs: [get, list, watch, patch]
{{- end }}
{{- range .Values.rbac.scaleOtherKinds }}
- apiGroups: [{{ quote .apiGroup }}]
  resources: [{{ .resource }}/scale]
  verbs: [get, patch]
# To name the other writer of a contested target.
- apiGroups: [{{ quote .apiGroup }}]
  resources: [{{ quote .resource }}]
  verbs: [list]
{{- end }}
{{- end -}}

{{/* Takes entries of rbac.countKinds. RBAC has no verb for counting, or for listing metadata alone. */}}
{{- define "proportional-scaler.countingRules" -}}
{{- range . }}
- apiGroups: [{{ quote .apiGroup }}]
  resources: [{{ quote .resource }}]
  verbs: [list, watch]
{{- end }}
{{- end -}}

{{/* Takes a list of {kind, name, inPlace}. Whoever can patch a workload can change its image, so each is named. */}}
{{- define "proportional-scaler.resizingRules" -}}
# To write only sizes that can run, and to see a rollout stall or an OOM kill. RBAC cannot limit these to one workload's.
- apiGroups: [""]
  resources: [limitranges, pods, resourcequotas]
  verbs: [list, watch]
{{- $inPlace := false }}
{{- $hasStatefulSet := false }}
{{- range . }}
{{- $inPlace = or $inPlace .inPlace }}
{{- $hasStatefulSet = or $hasStatefulSet (eq (toString .kind | lower) "statefulset") }}
{{- end }}
{{- if $inPlace }}
- apiGroups: [""]
  resources: [pods/resize]
  verbs: [patch]
{{- end }}
{{- if or $inPlace $hasStatefulSet }}
# For a pod that cannot run at its size. Some kubelets cannot resize it, and a StatefulSet's rollout waits for it for ever.
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
{{- end }}
{{- range . }}
- apiGroups: [apps]
  resources: [{{ .kind | default "Deployment" | lower }}s]
  resourceNames: [{{ quote .name }}]
  verbs: [patch]
{{- end }}
{{- end -}}
