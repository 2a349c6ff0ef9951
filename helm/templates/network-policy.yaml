{{- if .Values.networkPolicy.enabled }}
{{- $redis := include "faqmatch.ownRedis" . }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "faqmatch.name" . }}
  labels: {{- include "faqmatch.labels" (list . "server") | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "faqmatch.selector" (list . "server") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: http }]
      from:
        - podSelector: {}
        {{- with .Values.networkPolicy.from }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- if $redis }}
    - ports: [{ port: 6379 }]
      to:
        - podSelector:
            matchLabels: {{- include "faqmatch.selector" (list . "redis") | nindent 14 }}
    {{- end }}
    {{- if .Values.networkPolicy.egress }}
    {{- toYaml .Values.networkPolicy.egress | nindent 4 }}
    {{- else }}
    {{- if .Values.database.existingSecret }}
    - ports: [{ port: 5432 }]
    {{- end }}
    {{- if .Values.redis.existingSecret }}
    - ports: [{ port: 6379 }]
    {{- end }}
    {{- end }}
{{- if $redis }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $redis }}
  labels: {{- include "faqmatch.labels" (list . "redis") | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "faqmatch.selector" (list . "redis") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: redis }]
      from:
        - podSelector:
            matchLabels: {{- include "faqmatch.selector" (list . "server") | nindent 14 }}
{{- end }}
{{- end }}
