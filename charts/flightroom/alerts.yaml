# Prometheus takes this file as it is, if the scrape job's name holds "flightroom". The chart puts its own labels in that matcher's place.
groups:
  - name: flightroom
    rules:
      - alert: FlightroomDown
        expr: absent(flightroom_jobs{job=~".*flightroom.*"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica answers, or none reaches the database.
      - alert: FlightroomConnectionFailing
        expr: max by (connection) (flightroom_connection_failing{job=~".*flightroom.*"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Calls on the connection {{ $labels.connection }} fail. Administration, Connections says why.
      - alert: FlightroomAIFailing
        expr: max by (ai) (flightroom_ai_failing{job=~".*flightroom.*"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Calls to the AI {{ $labels.ai }} fail. Administration, AIs says why.
      - alert: FlightroomJobsWaiting
        expr: max(flightroom_oldest_job_seconds{job=~".*flightroom.*",state="queued"}) > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A job has been queued for over half an hour.
      - alert: FlightroomServerErrors
        expr: sum(increase(flightroom_http_responses_total{job=~".*flightroom.*",status="500"}[10m])) > 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Requests fail inside Flightroom. The log has the causes under internal_error.
      - alert: FlightroomWebhooksFailing
        expr: sum(increase(flightroom_webhook_failures_total{job=~".*flightroom.*"}[30m])) > 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Webhooks are not arriving. The log names the receiver under webhook_failed.
      - alert: FlightroomMonthNearlySpent
        expr: max(flightroom_month_usd{job=~".*flightroom.*"}) > 0.9 * max(flightroom_month_usd_limit{job=~".*flightroom.*"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 90% of the organization's max_month_usd is spent.
      - alert: FlightroomPaused
        expr: max(flightroom_paused{job=~".*flightroom.*"}) == 1
        for: 4h
        labels: {severity: info}
        annotations:
          summary: All AI work has been paused for four hours.
