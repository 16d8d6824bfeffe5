apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "drover.labels" . | nindent 4 }}
data:
  gateway.yaml: | {{- include "drover.config" . | nindent 4 }}
