{{/* Short enough that a suffix still fits in a Service's name. */}}
{{- define "faqmatch.name" -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 57 | trimSuffix "-" -}}
{{- end -}}

{{/* These two take a list of the root context and the component. */}}
{{- define "faqmatch.selector" -}}
app.kubernetes.io/name: {{ (first .).Chart.Name }}
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "faqmatch.labels" -}}
{{ include "faqmatch.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end -}}

{{- define "faqmatch.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ with .Values.image.digest }}@{{ . }}{{ end }}
{{- end -}}

{{/* Empty if the pods use the namespace's default account. */}}
{{- define "faqmatch.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (ternary (include "faqmatch.name" .) "" .Values.serviceAccount.create) }}
{{- end -}}

{{/* Takes the same list as the labels. Ours win, because the selectors rely on them. */}}
{{- define "faqmatch.podLabels" -}}
{{- merge (include "faqmatch.labels" . | fromYaml) (first .).Values.podLabels | toYaml -}}
{{- end -}}

{{- define "faqmatch.keysSecret" -}}
{{ .Values.keys.existingSecret | default (include "faqmatch.name" .) }}
{{- end -}}

{{/* Empty unless the release runs a Redis of its own. */}}
{{- define "faqmatch.ownRedis" -}}
{{- if and .Values.redis.enabled (not .Values.redis.existingSecret) }}{{ include "faqmatch.name" . }}-redis{{ end -}}
{{- end -}}

{{/* One for each CPU of the limit, rounded up. With no limit, the request counts. */}}
{{- define "faqmatch.workers" -}}
{{- $resources := .Values.resources | default dict -}}
{{- $cpu := dig "limits" "cpu" nil $resources | default (dig "requests" "cpu" nil $resources) | default 1 | toString -}}
{{- .Values.workers | default (divf (trimSuffix "m" $cpu) (ternary 1000 1 (hasSuffix "m" $cpu)) | ceil) | int -}}
{{- end -}}

{{/* Takes a list of the variable, the Secret and its key. */}}
{{- define "faqmatch.fromSecret" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: { name: {{ index . 1 | quote }}, key: {{ index . 2 | quote }} }
{{- end -}}

{{/* The spec of a volume claim. Takes a map of size and storageClass. */}}
{{- define "faqmatch.claim" -}}
accessModes: [ReadWriteOnce]
{{- with .storageClass }}
storageClassName: {{ . | quote }}
{{- end }}
resources:
  requests: { storage: {{ .size }} }
{{- end -}}

{{/* What every pod of the chart has. With the next, it meets the "restricted" Pod Security level. */}}
{{- define "faqmatch.pod" -}}
automountServiceAccountToken: false
{{- with include "faqmatch.serviceAccount" . }}
serviceAccountName: {{ . | quote }}
{{- end }}
enableServiceLinks: false
securityContext:
  {{- $fixed := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") "fsGroupChangePolicy" "OnRootMismatch" }}
  {{- merge (deepCopy (.Values.podSecurityContext | default dict)) $fixed | toYaml | nindent 2 }}
{{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" }}
{{- if $value }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "faqmatch.confined" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end -}}
