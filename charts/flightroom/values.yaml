# Replaces "flightroom" in the objects' names and in their name label. Changing either of these
# two later makes new objects, the data volume among them: set persistence.existingClaim first.
nameOverride: ""
# Replaces the objects' whole name.
fullnameOverride: ""
# For every object, and for the pods.
commonLabels: {}

image:
  # Where you pushed the image that the Dockerfile builds. With a tag or digest of its own, tag is ignored.
  repository: flightroom
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# More than one needs postgresql and secretKey.
replicaCount: 1

# The address in links. If empty: the ingress's, or http://localhost:8080 for a port forward.
publicURL: ""

# The volume for SQLite and the generated secret key. Uninstalling keeps it. Unused with PostgreSQL.
persistence:
  size: 5Gi
  # The cluster's default if empty. SQLite needs block storage, not NFS.
  storageClass: ""
  existingClaim: ""

# A Secret that holds a postgres:// address. If empty, SQLite is used.
postgresql:
  existingSecret: ""
  key: url

# A Secret that holds the key for stored tokens: openssl rand -base64 32
# If empty, the server makes one on the SQLite volume. The chart never makes one.
secretKey:
  existingSecret: ""
  key: key

# A Secret that holds ORIGIN=TOKEN pairs, separated by commas. These tokens are never stored.
hostTokens:
  existingSecret: ""
  key: tokens

# The same for models, such as https://api.openai.com=KEY
aiKeys:
  existingSecret: ""
  key: keys

# Also writes each audit entry to the log.
auditLog: false

# The clone cache. Losing it loses nothing.
repositories:
  # The size of the emptyDir, or of existingClaim. The cache keeps to 80% of it.
  sizeLimit: 10Gi
  # Keeps clones across restarts. For one replica only.
  existingClaim: ""
  # The largest clone.
  maxSizeMB: 500
  evictAfterDays: 14

# Single sign-on is off without an issuer. Set FLIGHTROOM_OIDC_TRUSTED_DOMAINS and its like through extraEnv.
oidc:
  issuer: ""
  clientID: ""
  groupsClaim: groups
  # Leave it empty for a public client.
  clientSecret:
    existingSecret: ""
    key: client-secret

# A ConfigMap that holds further certificate authorities as PEM, for git, host APIs and models.
extraCA:
  existingConfigMap: ""
  key: ca.crt

# For calls to hosts and models. If the address holds a password, set HTTPS_PROXY through extraEnv.
proxy:
  url: ""
  noProxy: ""

# Further settings, written as a container's env and envFrom. The chart's own settings win over envFrom.
extraEnv: []
envFrom: []

# Flightroom itself never calls the Kubernetes API. This is for workload identity and sidecars.
serviceAccount:
  create: false
  # If empty: the objects' name with create, and otherwise the namespace's default account.
  name: ""
  annotations: {}
  automountToken: false

service:
  type: ClusterIP
  port: 80
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  # Holds the certificate. If TLS ends before the ingress, set publicURL instead.
  tlsSecret: ""
  # Addresses or ranges of the ingress controller's pods, whose X-Forwarded-For is then believed.
  # Without them, all users share the controller's address in the password throttle.
  trustedProxies: []
  annotations: {}

# Prometheus metrics on port 9090, behind a Service of their own that no ingress reaches.
metrics:
  enabled: false
  # Needs the Prometheus operator.
  serviceMonitor:
    enabled: false
    labels: {}
  # Alerts, as a PrometheusRule. Needs the Prometheus operator.
  rules:
    enabled: false
    labels: {}

networkPolicy:
  enabled: false
  # Peers that may reach the console and API. Empty lets everybody in.
  from: []
  # Namespaces, such as monitoring, and further peers that may read the metrics. With neither, this namespace's pods may.
  metricsNamespaces: []
  metricsFrom: []
  # Rules for hosts, models, the issuer and PostgreSQL; DNS is added. Empty restricts nothing.
  egress: []

# Made only for several replicas, as with one it would block every drain or protect nothing.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 2Gi}

# Timings. Readiness follows the database; liveness does not, as a restart would not help.
probes:
  startup: {periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 150}
  readiness: {periodSeconds: 5, timeoutSeconds: 3, failureThreshold: 2}
  liveness: {periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}

# Set these to null where the platform assigns them.
podSecurityContext:
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# One with no labelSelector gets that of the pods. If empty, several replicas prefer different nodes.
topologySpreadConstraints: []

# Written as in a pod. The mounts are for Flightroom's own container.
extraVolumes: []
extraVolumeMounts: []
extraContainers: []
initContainers: []
# Further objects, each a map or a string, and rendered as a template.
extraObjects: []
