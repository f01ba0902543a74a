{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "flightroom.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "flightroom.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "flightroom.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: http}]
      {{- with .Values.networkPolicy.from }}
      from: {{ toJson . }}
      {{- end }}
    {{- if .Values.metrics.enabled }}
    {{- $peers := .Values.networkPolicy.metricsFrom | default list }}
    {{- range .Values.networkPolicy.metricsNamespaces }}
    {{- $peers = append $peers (dict "namespaceSelector" (dict "matchLabels" (dict "kubernetes.io/metadata.name" .))) }}
    {{- end }}
    - ports: [{port: metrics}]
      from: {{ $peers | default (list (dict "podSelector" dict)) | toJson }}
    {{- end }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
