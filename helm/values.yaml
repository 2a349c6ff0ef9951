# For a parent chart's `condition`. This chart does not read it.
enabled: true
# The name of the objects. By default it is made of the release's name and the chart's name or alias.
fullnameOverride: ""

image:
  # Build the image from the Dockerfile, and push it where your cluster can pull it.
  repository: faqmatch
  tag: "" # by default the chart's appVersion
  digest: "" # such as sha256:..., which then decides
  pullPolicy: IfNotPresent
imagePullSecrets: []

# More than one needs PostgreSQL.
replicas: 1

keys:
  # A Secret with the entries admin-key and match-key. Without it, both are generated once, and kept on upgrades.
  # To replace the match key with no gap, give both for a while, separated by a comma.
  # Set it wherever the chart is rendered with no cluster at hand (Argo CD, `helm template`), or the keys will change.
  existingSecret: ""
  # Let anyone who can reach the service match without a key.
  openMatch: false

database:
  # A Secret that holds postgresql://user:password@host/name. Without it, the database is SQLite on a volume.
  existingSecret: ""
  secretKey: url
  # The ports that the network policy opens to it. PgBouncer's is usually 6432. Behind a Service, name the pod's port.
  ports: [5432]

# The volume of the SQLite database. It must be a block device or a local disk, not NFS.
persistence:
  size: 2Gi
  storageClass: "" # by default the cluster's
  existingClaim: ""

redis:
  # A small Redis of this release's own, which stores nothing on disk.
  enabled: true
  image: redis:7-alpine
  maxMemory: 64mb
  resources:
    requests: { cpu: 20m, memory: 96Mi }
    limits: { memory: 128Mi }
  # A Secret that holds the URL of your own Redis, which then takes the place of that one.
  existingSecret: ""
  secretKey: url
  # The ports that the network policy opens to your own Redis. With TLS, it is often 6380.
  ports: [6379]

# An endpoint that speaks the OpenAI protocol, for generated questions and for KBs whose verifier is "llm".
llm:
  url: "" # such as https://api.openai.com/v1
  model: ""
  # A Secret that holds its key, if it needs one.
  existingSecret: ""
  secretKey: key

# The web sites, help centres and folders that knowledge bases follow.
sources:
  # What they may read besides public addresses, such as [wiki.corp, 10.0.0.0/8, /srv/help].
  allow: []
  # A Secret that holds their credentials, as HOST=Bearer TOKEN with commas between them.
  existingSecret: ""
  secretKey: credentials
  # The ports that the network policy opens to any address. Empty the list if no source has an address.
  ports: [443, 80]

# The request covers two workers, one language's default models and small knowledge bases. Add 100Mi for each further
# worker, and 384Mi for the other languages' models. The limit adds memoryBudget and room for an import.
resources:
  requests: { cpu: 500m, memory: 768Mi }
  limits: { cpu: 2, memory: 2560Mi }
# The serving processes of a pod. 0 gives one for each CPU of the limit, or without a limit of the request.
workers: 0
# The megabytes that loaded knowledge bases may take. Leave room under the limit for the models and for an import.
memoryBudget: 1024

# Saved snapshots, which spare a restart from indexing each knowledge base again. Losing them costs only time.
cache:
  size: 4Gi
  # On SQLite, the cache has a volume of its own. On PostgreSQL, it lasts as long as its pod, and is on the node's disk
  # unless you name a class.
  storageClass: ""

# Uploads and pushed models pass through /tmp, a pushed model twice over.
tmpSize: 2Gi
# How long a pod may take to load its knowledge bases before it is restarted.
startupSeconds: 600
# How long a stopping pod serves on, while it is taken out of the endpoints.
drainSeconds: 10
logLevel: info

# Other FAQMATCH_* settings, as a container's `env`: [{name: FAQMATCH_MAX_WAITING, value: "128"}]
extraEnv: []
# More for the server's pod, in the form of a pod's spec, such as a database's certificate or its proxy.
extraVolumes: []
extraVolumeMounts: []
extraContainers: []

service:
  type: ClusterIP
  port: 8000

# Needs PostgreSQL. It takes the place of `replicas`.
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 8
  targetCpuPercent: 100 # of the CPU request

podDisruptionBudget:
  enabled: false
  maxUnavailable: 1

ingress:
  enabled: false
  className: ""
  annotations: {}
  host: ""
  tlsSecret: ""
  # What a chatbot calls. Add /mcp for agents, /qnamaker and /language for Azure's clients, and /admin, /kbs, /keys
  # and /models for editors.
  paths: [/match, /similarity, /feedback]

networkPolicy:
  enabled: false
  # Who may call, besides the pods of this namespace: your ingress controller and Prometheus, as NetworkPolicy peers.
  from: []
  # Where the pods may connect, besides DNS and the release's own Redis, as NetworkPolicy egress rules.
  # By default that is the pods of this namespace and of the one in llm.url, and any address on database.ports,
  # redis.ports and the port of llm.url, for those that are in use, and on sources.ports.
  egress: []

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

# The rules of alerts.yaml, as a PrometheusRule for the Prometheus operator.
alerts:
  enabled: false
  labels: {}

# The pods never call Kubernetes, but a cloud's workload identity goes by their account.
serviceAccount:
  create: false
  name: "" # by default the objects' name, or without `create` the namespace's default account
  annotations: {}

# The user of the pods. On OpenShift, which assigns its own, set the three ids to null.
podSecurityContext:
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
