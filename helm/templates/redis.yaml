{{- with $name := include "faqmatch.ownRedis" . }}
{{- $kept := (lookup "v1" "Secret" $.Release.Namespace $name).data | default dict }}
# With a password, as whoever can write to the cache can change the scores.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "faqmatch.labels" (list $ "redis") | nindent 4 }}
data:
  password: {{ get $kept "password" | default (randAlphaNum 43 | b64enc) | quote }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "faqmatch.labels" (list $ "redis") | nindent 4 }}
spec:
  selector: {{- include "faqmatch.selector" (list $ "redis") | nindent 4 }}
  ports:
    - { name: redis, port: 6379, targetPort: redis }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "faqmatch.labels" (list $ "redis") | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "faqmatch.selector" (list $ "redis") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "faqmatch.podLabels" (list $ "redis") | nindent 8 }}
    spec:
      {{- include "faqmatch.pod" $ | nindent 6 }}
      containers:
        - name: redis
          image: {{ $.Values.redis.image | quote }}
          {{- include "faqmatch.confined" $ | nindent 10 }}
          command: [redis-server]
          args: [--save, "", --maxmemory, {{ $.Values.redis.maxMemory }}, --maxmemory-policy, allkeys-lru, --requirepass, $(PASSWORD)]
          env: {{- include "faqmatch.fromSecret" (list "PASSWORD" $name "password") | nindent 12 }}
          ports:
            - { name: redis, containerPort: 6379 }
          readinessProbe:
            tcpSocket: { port: redis }
          resources: {{- toYaml $.Values.redis.resources | nindent 12 }}
{{- end }}
