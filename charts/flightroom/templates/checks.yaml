{{- /* Refuses values that are each valid and cannot work together. Renders nothing. */ -}}
{{- $several := gt (int .Values.replicaCount) 1 }}
{{- $cacheMB := include "flightroom.cacheMB" . | int64 }}
{{- $settings := include "flightroom.settings" . | fromYaml }}
{{- with .Values }}
{{- if and $several (not .postgresql.existingSecret) }}
  {{- fail "Replicas cannot share SQLite. Set postgresql.existingSecret, or replicaCount=1." }}
{{- end }}
{{- if and $several .repositories.existingClaim }}
  {{- fail "Each replica needs clones of its own. Clear repositories.existingClaim, or set replicaCount=1." }}
{{- end }}
{{- if and .postgresql.existingSecret (not .secretKey.existingSecret) }}
  {{- fail "With PostgreSQL there is no volume to keep a generated key on. Put the output of `openssl rand -base64 32` in a Secret, and set secretKey.existingSecret." }}
{{- end }}
{{- if and .repositories.existingClaim (eq .repositories.existingClaim .persistence.existingClaim) }}
  {{- fail "Clones could fill the database's volume. Give repositories.existingClaim a claim of its own, or clear it." }}
{{- end }}
{{- if lt $cacheMB (int64 .repositories.maxSizeMB) }}
  {{- fail (printf "The cache gets %d MB, which is less than one clone may take. Raise repositories.sizeLimit, or lower repositories.maxSizeMB." $cacheMB) }}
{{- end }}
{{- if and .ingress.enabled (not .ingress.host) }}
  {{- fail "The ingress needs a name to answer to. Set ingress.host." }}
{{- end }}
{{- if ne (empty .oidc.issuer) (empty .oidc.clientID) }}
  {{- fail "Single sign-on needs both oidc.issuer and oidc.clientID." }}
{{- end }}
{{- if and .metrics.serviceMonitor.enabled (not .metrics.enabled) }}
  {{- fail "The ServiceMonitor would have nothing to read. Set metrics.enabled=true." }}
{{- end }}
{{- if and .metrics.rules.enabled (not .metrics.enabled) }}
  {{- fail "The alerts would have nothing to go by. Set metrics.enabled=true." }}
{{- end }}
{{- range keys (.commonLabels | default dict) (.podLabels | default dict) }}
{{- if regexMatch "^app\\.kubernetes\\.io/(name|instance|version|managed-by)$" . }}
  {{- fail (printf "The chart decides the label %s. Take it out of commonLabels and podLabels; nameOverride changes the name." .) }}
{{- end }}
{{- end }}
{{- range .extraVolumes }}
{{- if has .name (list "data" "repositories" "secrets" "authorities") }}
  {{- fail (printf "The chart has a volume called %s. Give the one in extraVolumes another name." .name) }}
{{- end }}
{{- end }}
{{- range .extraEnv }}
{{- if or (get $settings .name) (get $settings (print .name "_FILE")) (has .name (list "FLIGHTROOM_LISTEN" "FLIGHTROOM_DATA_DIR" "DATABASE_URL")) }}
  {{- fail (printf "The chart decides %s. Take it out of extraEnv, and see values.yaml for the value that sets it." .name) }}
{{- end }}
{{- end }}
{{- end }}
