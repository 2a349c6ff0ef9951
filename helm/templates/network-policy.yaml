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
    # A policy sees the port of the pod behind a Service, and OpenShift's DNS pods listen on 5353.
    - ports:
        {{- range list 53 5353 }}
        - { port: {{ . }}, protocol: UDP }
        - { port: {{ . }}, protocol: TCP }
        {{- end }}
    {{- if $redis }}
    - ports: [{ port: 6379 }]
      to:
        - podSelector:
            matchLabels: {{- include "faqmatch.selector" (list . "redis") | nindent 14 }}
    {{- end }}
    {{- if .Values.networkPolicy.egress }}
    {{- toYaml .Values.networkPolicy.egress | nindent 4 }}
    {{- else }}
    # A Service may map its port to any other, so the pods behind it are opened by their namespace.
    - to:
        - podSelector: {}
        {{- $host := (urlParse .Values.llm.url).hostname }}
        {{- if regexMatch `^[^.]+\.[^.]+(\.svc(\..*)?)?$` $host }}
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: {{ index (splitList "." $host) 1 | quote }} }
        {{- end }}
    {{- range list .Values.database .Values.redis }}
    {{- if .existingSecret }}
    - ports:
        {{- range .ports }}
        - port: {{ . }}
        {{- end }}
    {{- end }}
    {{- end }}
    {{- with .Values.llm.url }}
    {{- $port := regexFind ":[0-9]+$" (urlParse .).host | trimPrefix ":" }}
    - ports: [{ port: {{ $port | default (ternary 443 80 (hasPrefix "https:" .)) }} }]
    {{- end }}
    {{- with .Values.sources.ports }}
    - ports:
        {{- range . }}
        - port: {{ . }}
        {{- end }}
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
