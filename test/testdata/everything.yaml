# Turns on every part of the chart.
image: {repository: registry.example.test/flightroom, tag: "1.0", pullSecrets: [registry]}
replicaCount: 2
postgresql: {existingSecret: database}
secretKey: {existingSecret: keys}
hostTokens: {existingSecret: keys}
aiKeys: {existingSecret: keys}
auditLog: true
repositories: {sizeLimit: 2.5Ti, maxSizeMB: 1000000}
oidc:
  issuer: https://sso.example.test
  clientID: "1234567890"
  clientSecret: {existingSecret: sso}
extraCA: {existingConfigMap: authorities}
proxy: {url: "http://proxy.example.test:3128", noProxy: ".svc,.example.test"}
extraEnv: [{name: ASSISTANT_RATE_LIMIT_MAX, value: "50"}]
ingress: {enabled: true, className: public, host: flightroom.example.test, tlsSecret: tls, trustedProxies: [10.1.0.0/16, "fd00::1"], annotations: {a: "1"}}
metrics: {enabled: true, serviceMonitor: {enabled: true, labels: {release: prometheus}}}
networkPolicy:
  enabled: true
  from: [{namespaceSelector: {matchLabels: {name: ingress}}}]
  metricsNamespaces: [monitoring]
  egress: [{ports: [{port: 443}, {port: 5432}]}]
podAnnotations: {a: "true"}
nodeSelector: {disk: ssd}
tolerations: [{key: dedicated, operator: Exists}]
