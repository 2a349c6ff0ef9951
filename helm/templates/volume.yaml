{{- if not (or .Values.database.existingSecret .Values.persistence.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "faqmatch.name" . }}
  labels: {{- include "faqmatch.labels" (list . "server") | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep # the knowledge bases outlive `helm uninstall`
spec: {{- include "faqmatch.claim" .Values.persistence | nindent 2 }}
{{- end }}
{{- if not .Values.database.existingSecret }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "faqmatch.name" . }}-cache
  labels: {{- include "faqmatch.labels" (list . "server") | nindent 4 }}
{{- $class := .Values.cache.storageClass | default .Values.persistence.storageClass }}
spec: {{- include "faqmatch.claim" (dict "size" .Values.cache.size "storageClass" $class) | nindent 2 }}
{{- end }}
