{{- if not .Values.keys.existingSecret }}
{{- $name := include "faqmatch.name" . }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "faqmatch.labels" (list . "server") | nindent 4 }}
data:
  {{- range list "admin-key" "match-key" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 43 | b64enc) | quote }}
  {{- end }}
{{- end }}
