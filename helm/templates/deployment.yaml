{{- $name := include "faqmatch.name" . }}
{{- $sqlite := not .Values.database.existingSecret }}
{{- if and $sqlite (or (gt (int .Values.replicas) 1) .Values.autoscaling.enabled) }}
{{- fail "Several replicas cannot share SQLite. Set database.existingSecret to a Secret with a PostgreSQL URL, or keep replicas at 1 and autoscaling off." }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "faqmatch.labels" (list . "server") | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  progressDeadlineSeconds: {{ add .Values.startupSeconds 300 }}
  strategy:
    {{- if $sqlite }}
    type: Recreate # the new pod needs the old one's volume
    {{- else }}
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
    {{- end }}
  selector:
    matchLabels: {{- include "faqmatch.selector" (list . "server") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "faqmatch.podLabels" (list . "server") | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "faqmatch.pod" . | nindent 6 }}
      # After the drain, requests under way get 20 seconds.
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 25 }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "faqmatch.selector" (list . "server") | nindent 14 }}
      containers:
        - name: faqmatch
          image: {{ include "faqmatch.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          {{- include "faqmatch.confined" . | nindent 10 }}
          ports:
            - { name: http, containerPort: 8000 }
          env:
            {{- $keys := include "faqmatch.keysSecret" . }}
            {{- include "faqmatch.fromSecret" (list "FAQMATCH_ADMIN_KEY" $keys "admin-key") | nindent 12 }}
            {{- include "faqmatch.fromSecret" (list "FAQMATCH_MATCH_KEY" $keys "match-key") | nindent 12 }}
            {{- with .Values.database.existingSecret }}
            {{- include "faqmatch.fromSecret" (list "FAQMATCH_DATABASE_URL" . $.Values.database.secretKey) | nindent 12 }}
            {{- end }}
            {{- with .Values.redis.existingSecret }}
            {{- include "faqmatch.fromSecret" (list "FAQMATCH_REDIS_URL" . $.Values.redis.secretKey) | nindent 12 }}
            {{- end }}
            {{- with include "faqmatch.ownRedis" . }}
            {{- include "faqmatch.fromSecret" (list "REDIS_PASSWORD" . "password") | nindent 12 }}
            - { name: FAQMATCH_REDIS_URL, value: "redis://:$(REDIS_PASSWORD)@{{ . }}:6379/0" }
            {{- end }}
            {{- with .Values.llm }}
            {{- if .url }}
            - { name: FAQMATCH_LLM_URL, value: {{ .url | quote }} }
            - { name: FAQMATCH_LLM_MODEL, value: {{ required "llm.url needs llm.model." .model | quote }} }
            {{- if .existingSecret }}
            {{- include "faqmatch.fromSecret" (list "FAQMATCH_LLM_KEY" .existingSecret .secretKey) | nindent 12 }}
            {{- end }}
            {{- end }}
            {{- end }}
            {{- with .Values.sources.allow }}
            - { name: FAQMATCH_SOURCE_ALLOW, value: {{ join "," . | quote }} }
            {{- end }}
            {{- with .Values.sources.existingSecret }}
            {{- include "faqmatch.fromSecret" (list "FAQMATCH_SOURCE_CREDENTIALS" . $.Values.sources.secretKey) | nindent 12 }}
            {{- end }}
            - { name: FAQMATCH_WORKERS, value: {{ include "faqmatch.workers" . | quote }} }
            - { name: FAQMATCH_CACHE_DIR, value: /cache }
            - { name: FAQMATCH_MEMORY_BUDGET, value: {{ .Values.memoryBudget | int | quote }} }
            - { name: FAQMATCH_OPEN_MATCH, value: {{ .Values.keys.openMatch | quote }} }
            # With one pod that is recreated, there is no other to move the traffic to.
            - { name: FAQMATCH_DRAIN_SECONDS, value: {{ ternary 0 .Values.drainSeconds $sqlite | quote }} }
            - { name: FAQMATCH_LOG_LEVEL, value: {{ .Values.logLevel }} }
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          startupProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: {{ div .Values.startupSeconds 2 }}
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # This one is patient, because reading a large file can hold the interpreter for seconds.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 6
          resources: {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: data, mountPath: /data }
            - { name: cache, mountPath: /cache }
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- with .Values.extraContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
        - name: tmp
          emptyDir: { sizeLimit: {{ .Values.tmpSize }} }
        - name: data
          {{- if $sqlite }}
          persistentVolumeClaim: { claimName: {{ .Values.persistence.existingClaim | default $name | quote }} }
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: cache
          {{- if $sqlite }}
          persistentVolumeClaim: { claimName: {{ $name }}-cache }
          {{- else if .Values.cache.storageClass }}
          ephemeral:
            volumeClaimTemplate:
              spec: {{- include "faqmatch.claim" .Values.cache | nindent 16 }}
          {{- else }}
          emptyDir: { sizeLimit: {{ .Values.cache.size }} }
          {{- end }}
