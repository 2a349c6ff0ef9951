# Alert rules for Prometheus. List this file under `rule_files`, or set the chart's value `alerts.enabled`.
# The selector job=~".*faqmatch.*" must match your scrape job. The chart narrows it to the release.
# The last four rules need that job to send a match key, because the metrics name no knowledge base without one.
groups:
  - name: faqmatch
    rules:
      - alert: FaqmatchDown
        expr: absent(up{job=~".*faqmatch.*"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No replica of faqmatch answers Prometheus.
          description: Read the pods' logs. A replica exits at the start if it cannot reach the database.

      - alert: FaqmatchErrors
        expr: |
          sum by (job) (rate(faqmatch_request_seconds_count{job=~".*faqmatch.*", status=~"5.."}[5m]))
            / sum by (job) (rate(faqmatch_request_seconds_count{job=~".*faqmatch.*"}[5m])) > 0.01
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail."
          description: The log has the cause of each, under its request id.

      - alert: FaqmatchOverloaded
        expr: |
          sum by (job) (rate(faqmatch_request_seconds_count{job=~".*faqmatch.*", status="429"}[5m]))
            / sum by (job) (rate(faqmatch_request_seconds_count{job=~".*faqmatch.*"}[5m])) > 0.01
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests are refused with 429."
          description: Add replicas or CPUs, unless one key is past its rate limit.

      - alert: FaqmatchSlow
        expr: |
          histogram_quantile(0.99, sum by (job, le) (
            rate(faqmatch_request_seconds_bucket{job=~".*faqmatch.*", route="/match"}[5m])
          )) > 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: More than one match in a hundred takes over a second.
          description: The metric faqmatch_stage_seconds shows which stage takes the time.

      - alert: FaqmatchDatabaseDown
        expr: faqmatch_database_up{job=~".*faqmatch.*"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database."
          description: Loaded knowledge bases still answer. Edits fail, and a new replica cannot start.

      - alert: FaqmatchRedisDown
        expr: faqmatch_redis_up{job=~".*faqmatch.*"} == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not use Redis."
          description: The answers are the same, but repeated queries take longer.

      - alert: FaqmatchLlmFailing
        expr: |
          sum by (job) (rate(faqmatch_llm_requests_total{job=~".*faqmatch.*", outcome!="ok"}[5m]))
            / sum by (job) (rate(faqmatch_llm_requests_total{job=~".*faqmatch.*"}[5m])) > 0.1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls to the LLM fail."
          description: Those matches are decided without it. Check the endpoint, its key and FAQMATCH_LLM_TIMEOUT.

      - alert: FaqmatchSourceStale
        expr: max by (job, kb, source) (faqmatch_source_stale{job=~".*faqmatch.*"}) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The source {{ $labels.source }} of {{ $labels.kb }} has missed three syncs."
          description: Its last entries are still served. The admin page shows its error, or that it waits for an admin.

      - alert: FaqmatchKbNotServed
        expr: faqmatch_kb_revision{job=~".*faqmatch.*"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot serve the knowledge base {{ $labels.kb }}."
          description: Its model cannot be loaded. Add the model to the image, or change the KB's settings.

      - alert: FaqmatchReplicaBehind
        expr: |
          (faqmatch_kb_revision{job=~".*faqmatch.*"} > 0)
            < on (job, kb) group_left max by (job, kb) (faqmatch_kb_revision{job=~".*faqmatch.*"})
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} serves an old revision of {{ $labels.kb }}."
          description: Read that replica's log.

      - alert: FaqmatchFewerAnswers
        expr: |
          sum by (job, kb) (increase(faqmatch_matches_total{job=~".*faqmatch.*", outcome="answer"}[1h]))
            / (sum by (job, kb) (increase(faqmatch_matches_total{job=~".*faqmatch.*"}[1h])) > 100)
          < 0.5 * sum by (job, kb) (increase(faqmatch_matches_total{job=~".*faqmatch.*", outcome="answer"}[1d] offset 1h))
            / sum by (job, kb) (increase(faqmatch_matches_total{job=~".*faqmatch.*"}[1d] offset 1h))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.kb }} answers less than half as often as it did the day before."
          description: Look at its latest revisions for a bad import, and at its inbox for a new topic.
