{{- if .Values.metrics.rules.enabled }}
{{- /* The labels that a ServiceMonitor gives this release's series. */}}
{{- $ours := printf "namespace=%q,service=\"%s-metrics\"" .Release.Namespace (include "flightroom.name" .) }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "flightroom.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ include "flightroom.labelsWith" (list . .Values.metrics.rules.labels) }}
spec:
  {{- .Files.Get "alerts.yaml" | replace "job=~\".*flightroom.*\"" $ours | nindent 2 }}
{{- end }}
