{{/* Leaves room for the longest suffix, "-metrics". A Service's name starts with a letter and has no dot. */}}
{{- define "flightroom.name" -}}
{{- $release := .Release.Name | replace "." "-" -}}
{{- $app := .Values.nameOverride | default "flightroom" -}}
{{- $name := .Values.fullnameOverride | default (ternary $release (printf "%s-%s" $release $app) (contains $app $release)) -}}
{{- regexReplaceAll "^([0-9])" $name "f${1}" | trunc 55 | trimSuffix "-" -}}
{{- end }}

{{- define "flightroom.selector" -}}
app.kubernetes.io/name: {{ .Values.nameOverride | default "flightroom" | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "flightroom.labels" -}}
{{ include "flightroom.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- with .Values.commonLabels }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Takes the root and further labels, which win over commonLabels. */}}
{{- define "flightroom.labelsWith" -}}
{{- mergeOverwrite (include "flightroom.labels" (first .) | fromYaml) (last . | default dict) | toJson -}}
{{- end }}

{{/* Empty for the namespace's default account. */}}
{{- define "flightroom.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (ternary (include "flightroom.name" .) "" .Values.serviceAccount.create) -}}
{{- end }}

{{- define "flightroom.publicURL" -}}
{{- if .Values.publicURL }}{{ .Values.publicURL }}
{{- else if .Values.ingress.enabled }}http{{ if .Values.ingress.tlsSecret }}s{{ end }}://{{ .Values.ingress.host }}
{{- else }}http://localhost:8080
{{- end }}
{{- end }}

{{/* The cache's budget in MiB. Kubernetes evicts a pod whose emptyDir outgrows its limit, so a fifth stays free. */}}
{{- define "flightroom.cacheMB" -}}
{{- $size := .Values.repositories.sizeLimit -}}
{{- $units := dict "M" 1e6 "G" 1e9 "T" 1e12 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- $bytes := mulf (regexFind "^[0-9.]+" $size) (get $units (regexFind "[A-Za-z]+$" $size)) -}}
{{- divf (mulf $bytes 0.8) 1048576 | floor | int64 -}}
{{- end }}

{{/* The Secrets in use, by the setting that each one gives. */}}
{{- define "flightroom.secrets" -}}
{{- with .Values -}}
{{- range $setting, $secret := dict "DATABASE_URL" .postgresql "FLIGHTROOM_SECRET_KEY" .secretKey "FLIGHTROOM_HOST_TOKENS" .hostTokens "FLIGHTROOM_AI_KEYS" .aiKeys "FLIGHTROOM_OIDC_CLIENT_SECRET" .oidc.clientSecret }}
{{- if $secret.existingSecret }}
{{ $setting }}: {{ toJson $secret }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Every setting that the chart makes. One with no value is left out of the pod. */}}
{{- define "flightroom.settings" -}}
FLIGHTROOM_PUBLIC_URL: {{ include "flightroom.publicURL" . | quote }}
REPOSITORIES_FOLDER: /repositories
REPOSITORIES_MAX_TOTAL_MB: {{ include "flightroom.cacheMB" . | quote }}
{{- range $setting, $_ := include "flightroom.secrets" . | fromYaml }}
{{ $setting }}_FILE: /secrets/{{ $setting }}
{{- end }}
{{- with .Values }}
REPOSITORIES_MAX_SIZE_MB: {{ int64 .repositories.maxSizeMB | quote }}
REPOSITORIES_EVICT_AFTER_DAYS: {{ int64 .repositories.evictAfterDays | quote }}
FLIGHTROOM_METRICS_LISTEN: {{ if .metrics.enabled }}":9090"{{ end }}
FLIGHTROOM_AUDIT_LOG: {{ if .auditLog }}"true"{{ end }}
FLIGHTROOM_TRUSTED_PROXIES: {{ join "," .ingress.trustedProxies | quote }}
FLIGHTROOM_CA_FILE: {{ if .extraCA.existingConfigMap }}/authorities/ca.crt{{ end }}
FLIGHTROOM_OIDC_ISSUER: {{ quote .oidc.issuer }}
FLIGHTROOM_OIDC_CLIENT_ID: {{ quote .oidc.clientID }}
FLIGHTROOM_OIDC_GROUPS_CLAIM: {{ if .oidc.issuer }}{{ quote .oidc.groupsClaim }}{{ end }}
HTTP_PROXY: {{ quote .proxy.url }}
HTTPS_PROXY: {{ quote .proxy.url }}
NO_PROXY: {{ quote .proxy.noProxy }}
{{- end }}
{{- end }}
