{{- /* The files in guard/ say what each policy does. This adds when the guard does so, which its policies have in common. */}}
{{- if include "proportional-scaler.guardVersion" . }}
{{- $writers := dict
  "keep" "!(request.options.?fieldManager.orValue('') in ['proportional-scaler', 'kubectl-edit', 'kubectl-patch', 'kubectl-set', 'incident'])"
  "release" "request.options.?fieldManager.orValue('') == 'proportional-scaler'"
}}
{{- $parameters := dict
  "count" (dict "kind" "ProportionalScaler" "target" "scaleTargetRef")
  "resources" (dict "kind" "ProportionalResizer" "target" "targetRef")
}}
{{- /* The status says so too, but only while the operator runs. */}}
{{- $inForce := "!params.spec.?suspend.orValue(false) && !has(params.metadata.deletionTimestamp)" }}
{{- range $verb, $writer := $writers }}
{{- range $noun, $parameter := $parameters }}
{{- $guarded := printf "params.spec.%s.name == request.name &&\nparams.?status.?guarded.orValue(false) && params.status.guard.uid == oldObject.metadata.uid" $parameter.target }}
{{- $conditions := list (dict "name" "guarded" "expression" $guarded) (dict "name" "in-force" "expression" $inForce) (dict "name" "writer" "expression" $writer) }}
{{- include "proportional-scaler.mutatingPolicy" (dict "root" $ "name" (printf "%s-%s" $verb $noun) "kind" $parameter.kind "conditions" $conditions) }}
{{- end }}
{{- end }}
{{- include "proportional-scaler.mutatingPolicy" (dict "root" $ "name" "size-pods" "kind" "ProportionalResizer" "conditions" list) }}
{{- end }}
