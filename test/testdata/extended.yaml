# Uses every extension point of the chart.
nameOverride: changes
commonLabels: {team: platform, tier: "1"}
podLabels: {tier: "2"}
serviceAccount: {create: true, annotations: {identity: workload}}
priorityClassName: high
envFrom: [{configMapRef: {name: settings}}]
topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
extraVolumes: [{name: socket, emptyDir: {}}]
extraVolumeMounts: [{name: socket, mountPath: /socket}]
extraContainers: [{name: proxy, image: proxy}]
initContainers: [{name: prepare, image: prepare}]
extraObjects:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-map"}}
  - "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}-text}}"
metrics: {enabled: true, rules: {enabled: true, labels: {team: monitoring}}}
networkPolicy: {enabled: true, metricsNamespaces: [monitoring]}
