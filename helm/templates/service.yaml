apiVersion: v1
kind: Service
metadata:
  name: {{ include "faqmatch.name" . }}
  labels: {{- include "faqmatch.labels" (list . "server") | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "faqmatch.selector" (list . "server") | nindent 4 }}
  ports:
    - { name: http, port: {{ .Values.service.port }}, targetPort: http }
