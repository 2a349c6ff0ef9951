# `helm test`: the service is ready, the match key opens it, and its model runs. It writes nothing.
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "faqmatch.name" . }}-test
  labels: {{- include "faqmatch.podLabels" (list . "test") | nindent 4 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  {{- include "faqmatch.pod" . | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: test
      image: {{ include "faqmatch.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      {{- include "faqmatch.confined" . | nindent 6 }}
      env:
        - { name: URL, value: "http://{{ include "faqmatch.name" . }}:{{ .Values.service.port }}" }
        {{- include "faqmatch.fromSecret" (list "KEY" (include "faqmatch.keysSecret" .) "match-key") | nindent 8 }}
      command:
        - python
        - -c
        - |
          import os, httpx
          headers = {"Authorization": "Bearer " + os.environ["KEY"].strip()}
          client = httpx.Client(base_url=os.environ["URL"], headers=headers, timeout=30, trust_env=False)
          client.get("/readyz").raise_for_status()
          def similarity(text):
              asked = {"text_a": "I lost my card", "text_b": text}
              return client.post("/similarity", json=asked).raise_for_status().json()["embedding"]
          assert similarity("My card has gone missing") > similarity("Is it raining?")
      resources:
        requests: { cpu: 50m, memory: 64Mi }
        limits: { memory: 128Mi }
