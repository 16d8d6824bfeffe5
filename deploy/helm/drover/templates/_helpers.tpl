{{- define "drover.labels" -}}
app.kubernetes.io/name: drover
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "drover.config" -}}
{{- if and (gt (int .Values.replicas) 1) (not (and (dig "redis" "url" "" .Values.config) (dig "database" "url" "" .Values.config))) }}
{{- fail "replicas share limits and keys only with config.redis.url and config.database.url" }}
{{- end }}
{{- if .Values.config.tls }}
{{- fail "config.tls is not for this chart, whose probes use HTTP; end TLS at your Ingress" }}
{{- end }}
{{- $timeouts := dict "drain" (printf "%ds" (int .Values.drainSeconds)) }}
{{- $fixed := dict "listen" "0.0.0.0:8080" "data_dir" "/data" "metrics" (dict "listen" "0.0.0.0:9464") "timeouts" $timeouts }}
{{- mergeOverwrite (deepCopy .Values.config) $fixed | toYaml }}
{{- end }}
