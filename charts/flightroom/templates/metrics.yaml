{{- if .Values.metrics.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "flightroom.name" . }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ include "flightroom.labelsWith" (list . (dict "app.kubernetes.io/component" "metrics")) }}
spec:
  clusterIP: None
  selector: {{- include "flightroom.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
{{- end }}
{{- if .Values.metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "flightroom.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ include "flightroom.labelsWith" (list . .Values.metrics.serviceMonitor.labels) }}
spec:
  selector:
    matchLabels: {{- include "flightroom.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
{{- end }}
