{{- $sqlite := not .Values.postgresql.existingSecret }}
{{- $alone := or $sqlite .Values.repositories.existingClaim }}
{{- $secrets := include "flightroom.secrets" . | fromYaml }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "flightroom.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "flightroom.labels" . | nindent 4 }}
spec:
  replicas: {{ int .Values.replicaCount }}
  {{- /* Two pods must never hold one volume, not even during an upgrade. */}}
  strategy:
    {{- if $alone }}
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels: {{- include "flightroom.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{ include "flightroom.labelsWith" (list . .Values.podLabels) }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      {{- with include "flightroom.serviceAccount" . }}
      serviceAccountName: {{ quote . }}
      {{- end }}
      automountServiceAccountToken: {{ .Values.serviceAccount.automountToken }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- /* A Service's variables would start with FLIGHTROOM_, like the settings. */}}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        fsGroupChangePolicy: OnRootMismatch
        {{- with .Values.podSecurityContext }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with .Values.initContainers }}
      initContainers: {{ toJson . }}
      {{- end }}
      containers:
        - name: flightroom
          image: "{{ .Values.image.repository }}{{ if not (regexMatch ":[^/]+$" .Values.image.repository) }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ end }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          env:
            {{- range $name, $value := include "flightroom.settings" . | fromYaml }}
            {{- if $value }}
            - {name: {{ $name }}, value: {{ quote $value }}}
            {{- end }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.envFrom }}
          envFrom: {{ toJson . }}
          {{- end }}
          ports:
            - {name: http, containerPort: 8080}
            {{- if .Values.metrics.enabled }}
            - {name: metrics, containerPort: 9090}
            {{- end }}
          {{- range $probe, $timings := .Values.probes }}
          {{ $probe }}Probe:
            httpGet: {path: {{ ternary "/readyz" "/healthz" (eq $probe "readiness") }}, port: http}
            {{- toYaml $timings | nindent 12 }}
          {{- end }}
          {{- if not $alone }}
          {{- /* Requests keep coming until every node has heard that the pod is going. */}}
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          {{- end }}
          resources: {{ toJson .Values.resources }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: repositories, mountPath: /repositories}
            {{- if $secrets }}
            - {name: secrets, mountPath: /secrets, readOnly: true}
            {{- end }}
            {{- if .Values.extraCA.existingConfigMap }}
            - {name: authorities, mountPath: /authorities, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- with .Values.extraContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
        - name: data
          {{- if $sqlite }}
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default (include "flightroom.name" .) | quote }}
          {{- else }}
          emptyDir: {sizeLimit: 1Mi}
          {{- end }}
        - name: repositories
          {{- with .Values.repositories.existingClaim }}
          persistentVolumeClaim:
            claimName: {{ quote . }}
          {{- else }}
          emptyDir: {sizeLimit: {{ .Values.repositories.sizeLimit }}}
          {{- end }}
        {{- with $secrets }}
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              {{- range $setting, $secret := . }}
              - secret:
                  name: {{ quote $secret.existingSecret }}
                  items: [{key: {{ quote $secret.key }}, path: {{ $setting }}}]
              {{- end }}
        {{- end }}
        {{- with .Values.extraCA.existingConfigMap }}
        - name: authorities
          configMap:
            name: {{ quote . }}
            items: [{key: {{ quote $.Values.extraCA.key }}, path: ca.crt}]
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- $spread := .Values.topologySpreadConstraints }}
      {{- if and (not $spread) (gt (int .Values.replicaCount) 1) }}
      {{- $spread = list (dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway") }}
      {{- end }}
      {{- with $spread }}
      {{- $ours := dict "matchLabels" (include "flightroom.selector" $ | fromYaml) }}
      topologySpreadConstraints:
        {{- range . }}
        - {{ set (deepCopy .) "labelSelector" (.labelSelector | default $ours) | toJson }}
        {{- end }}
      {{- end }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
