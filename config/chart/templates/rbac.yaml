apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "proportional-scaler.metadata" (list . dict) | nindent 2 }}
{{- include "proportional-scaler.grant" (dict "root" . "suffix" "nodes" "rules" (include "proportional-scaler.nodeRules" .)) }}
{{- include "proportional-scaler.grant" (dict "root" . "suffix" "lease" "rules" (include "proportional-scaler.leaseRules" .) "namespace" .Release.Namespace) }}

{{- /* A grant with an empty namespace is cluster-wide. */}}
{{- $served := .Values.watchNamespaces | default (list "") }}
{{- range $served }}
{{- include "proportional-scaler.grant" (dict "root" $ "suffix" "scaling" "rules" (include "proportional-scaler.scalingRules" $) "namespace" .) }}
{{- end }}

{{- $counted := dict }}
{{- range $kind := .Values.rbac.countKinds }}
{{- range ternary (list "") $served ($kind.allNamespaces | default false) }}
{{- $_ := set $counted . (append (get $counted . | default list) $kind) }}
{{- end }}
{{- end }}
{{- range $namespace, $kinds := $counted }}
{{- include "proportional-scaler.grant" (dict "root" $ "suffix" "counting" "rules" (include "proportional-scaler.countingRules" $kinds) "namespace" $namespace) }}
{{- end }}

{{- $resized := dict }}
{{- range include "proportional-scaler.objects" (list . "resizers") | fromJsonArray }}
{{- $workload := merge (dict "inPlace" (eq (toString .spec.updateMode) "InPlaceOrRollout")) (.spec.targetRef | default dict) }}
{{- $_ := set $resized .namespace (append (get $resized .namespace | default list) $workload) }}
{{- end }}
{{- range $index, $workload := .Values.rbac.resizeWorkloads }}
{{- include "proportional-scaler.requireServed" (list $ (printf "rbac.resizeWorkloads[%d]" $index) .namespace) }}
{{- $_ := set $resized .namespace (append (get $resized .namespace | default list) $workload) }}
{{- end }}
{{- range $namespace, $workloads := $resized }}
{{- include "proportional-scaler.grant" (dict "root" $ "suffix" "resizing" "rules" (include "proportional-scaler.resizingRules" $workloads) "namespace" $namespace) }}
{{- end }}
