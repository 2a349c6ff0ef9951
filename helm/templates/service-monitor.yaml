{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "faqmatch.name" . }}
  labels:
    {{- include "faqmatch.labels" (list . "server") | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels: {{- include "faqmatch.selector" (list . "server") | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      # Without a key, the metrics name no knowledge base.
      authorization:
        credentials: { name: {{ include "faqmatch.keysSecret" . | quote }}, key: match-key }
{{- end }}
