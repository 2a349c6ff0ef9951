# Values that turn every switch of the chart on.
keys: { existingSecret: own-keys }
database: { existingSecret: own-database, ports: [6432] }
llm: { url: "https://llm.example.com/v1", model: small, existingSecret: own-llm }
sources: { allow: [wiki.corp, /srv/help], existingSecret: own-sources }
cache: { storageClass: fast }
imagePullSecrets: [{ name: registry }]
extraEnv: [{ name: FAQMATCH_MAX_WAITING, value: "128" }]
autoscaling: { enabled: true }
podDisruptionBudget: { enabled: true }
ingress: { enabled: true, className: proxy, host: faq.example.com, tlsSecret: certificate, annotations: { a: b } }
networkPolicy:
  enabled: true
  from: [{ namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } } }]
serviceMonitor: { enabled: true, labels: { release: prometheus } }
alerts: { enabled: true, labels: { release: prometheus } }
image: { digest: "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef" }
serviceAccount: { create: true, annotations: { a: b } }
podLabels: { team: support, app.kubernetes.io/component: other }
extraVolumes: [{ name: certificate, secret: { secretName: database-certificate } }]
extraVolumeMounts: [{ name: certificate, mountPath: /certificate }]
extraContainers:
  - name: proxy
    image: proxy
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
podAnnotations: { a: b }
nodeSelector: { kubernetes.io/os: linux }
tolerations: [{ key: spot, operator: Exists }]
