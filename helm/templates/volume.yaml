{{- if not (or .Values.database.existingSecret .Values.persistence.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "faqmatch.name" . }}
  labels: {{- include "faqmatch.labels" (list . "server") | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep # the knowledge bases outlive `helm uninstall`
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClass }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests: { storage: {{ .Values.persistence.size }} }
{{- end }}
