{{- if .Values.alerts.enabled }}
{{- $name := include "faqmatch.name" . }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  labels:
    {{- include "faqmatch.labels" (list . "server") | nindent 4 }}
    {{- with .Values.alerts.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- /* The operator names a scrape job after its Service. */}}
  {{- $release := printf "job=%q, namespace=%q" $name .Release.Namespace }}
  {{- .Files.Get "alerts.yaml" | replace `job=~".*faqmatch.*"` $release | fromYaml | toYaml | nindent 2 }}
{{- end }}
