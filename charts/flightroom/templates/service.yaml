apiVersion: v1
kind: Service
metadata:
  name: {{ include "flightroom.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "flightroom.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "flightroom.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ int .Values.service.port }}, targetPort: http}
