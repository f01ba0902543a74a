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

# Further settings, written as a container's env. With an ingress, set FLIGHTROOM_TRUSTED_PROXIES to its pods' range.
extraEnv: []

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
  annotations: {}

# Prometheus metrics on port 9090, behind a Service of their own that no ingress reaches.
metrics:
  enabled: false
  # Needs the Prometheus operator.
  serviceMonitor:
    enabled: false
    labels: {}

networkPolicy:
  enabled: false
  # Peers that may reach the console and API. Empty lets everybody in.
  from: []
  # Peers that may read the metrics. Empty lets in this namespace's pods.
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
nodeSelector: {}
tolerations: []
affinity: {}
