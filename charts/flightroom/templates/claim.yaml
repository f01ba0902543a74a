{{- if not (or .Values.postgresql.existingSecret .Values.persistence.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "flightroom.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "flightroom.labels" . | nindent 4 }}
  # It holds the only copy of the database and of the generated key.
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ .Values.persistence.size }}}
{{- end }}
