apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "drover.labels" . | nindent 4 }}
spec:
  selector: {{- include "drover.labels" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
# A StatefulSet needs a headless Service. This one also lists each pod for Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-pods
  labels: {{- include "drover.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "drover.labels" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
