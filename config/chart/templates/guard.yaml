{{- /* The files in guard/ say what each policy does. This adds when the guard does so, which its policies have in common. */}}
{{- if include "proportional-scaler.guardVersion" . }}
{{- $manager := "request.options.?fieldManager.orValue('')" }}
{{- $byHand := "'kubectl-edit', 'kubectl-patch', 'kubectl-set', 'incident'" }}
{{- $scaler := dict "kind" "ProportionalScaler" "target" "scaleTargetRef" }}
{{- $resizer := dict "kind" "ProportionalResizer" "target" "targetRef" }}
{{- $policies := dict
  "keep-count" (merge (dict "writer" (printf "!(%s in ['proportional-scaler', %s])" $manager $byHand)) $scaler)
  "release-count" (merge (dict "writer" (printf "%s == 'proportional-scaler'" $manager)) $scaler)
  "keep-resources" (merge (dict "writer" (printf "!(%s in [%s])" $manager $byHand)) $resizer)
}}
{{- /* The status says so too, but only while the operator runs. */}}
{{- $inForce := "!params.spec.?suspend.orValue(false) && !has(params.metadata.deletionTimestamp)" }}
{{- range $name, $policy := $policies }}
{{- $guarded := printf "params.spec.%s.name == request.name &&\nparams.?status.?guarded.orValue(false) && params.status.guard.uid == oldObject.metadata.uid" $policy.target }}
{{- $conditions := list (dict "name" "guarded" "expression" $guarded) (dict "name" "in-force" "expression" $inForce) (dict "name" "writer" "expression" $policy.writer) }}
{{- include "proportional-scaler.mutatingPolicy" (dict "root" $ "name" $name "kind" $policy.kind "conditions" $conditions) }}
{{- end }}
{{- include "proportional-scaler.mutatingPolicy" (dict "root" $ "name" "size-pods" "kind" "ProportionalResizer" "conditions" list) }}
{{- end }}
