{{- /* Likely slips, for which the schema could show only a pattern. This file renders nothing. */}}
{{- if not (regexMatch `^([^@\s]+/)?[^:@/\s]+$` .Values.image.repository) }}
{{- fail (printf "image.repository is %q: give the image's name alone, with a tag in image.tag and a digest in image.digest" .Values.image.repository) }}
{{- end }}

{{- $port := splitList ":" .Values.httpAddress | last | atoi }}
{{- if not (and (regexMatch `^(0\.0\.0\.0|\[::\]):[1-9][0-9]*$` .Values.httpAddress) (ge $port 1024) (le $port 65535)) }}
{{- fail (printf "httpAddress is %q: write [::]:PORT, or 0.0.0.0:PORT for IPv4 alone, with a port from 1024 to 65535" .Values.httpAddress) }}
{{- end }}

{{- range .Values.watchNamespaces }}
{{- if not (regexMatch `^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$` .) }}
{{- fail (printf "watchNamespaces holds %q, which is not a namespace's name: list each by name, or leave the list empty to serve all" .) }}
{{- end }}
{{- end }}

{{- /* Helm would fail half way, and name only the namespace. `helm template` sees no namespaces, and a parent chart may create some. */}}
{{- if .Chart.IsRoot }}
{{- with (lookup "v1" "Namespace" "" "").items }}
{{- $users := dict }}
{{- range $value := list "scalers" "resizers" }}
{{- range include "proportional-scaler.objects" (list $ $value) | fromJsonArray }}
{{- $_ := set $users .namespace (append (get $users .namespace | default list) .path) }}
{{- end }}
{{- end }}
{{- range $index, $workload := $.Values.rbac.resizeWorkloads }}
{{- $_ := set $users .namespace (append (get $users .namespace | default list) (printf "rbac.resizeWorkloads[%d]" $index)) }}
{{- end }}
{{- range $.Values.watchNamespaces }}
{{- $_ := set $users . (append (get $users . | default list) "watchNamespaces") }}
{{- end }}
{{- /* --create-namespace makes this one later. */}}
{{- $_ := unset $users $.Release.Namespace }}
{{- range . }}
{{- if not .metadata.deletionTimestamp }}{{ $_ := unset $users .metadata.name }}{{ end }}
{{- end }}
{{- range $namespace, $paths := $users }}
{{- fail (printf "the namespace %s does not exist, or is being deleted: create it, or take it out of %s" $namespace (join " and " $paths)) }}
{{- end }}
{{- end }}
{{- end }}
