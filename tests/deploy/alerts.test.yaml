# For `promtool test rules`. The job faqmatch-well is healthy, and faqmatch-ill has every fault.
rule_files: [../../helm/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="faqmatch-well"}', values: 1x1500 0x60 }
      - { series: 'faqmatch_request_seconds_count{job="faqmatch-well", status="200"}', values: 0+1000x1560 }
      - { series: 'faqmatch_request_seconds_count{job="faqmatch-well", status="503"}', values: 0+1x1560 }
      - { series: 'faqmatch_request_seconds_count{job="faqmatch-well", status="429"}', values: 0+1x1560 }
      - { series: 'faqmatch_request_seconds_count{job="faqmatch-ill", status="200"}', values: 0+80x1560 }
      - { series: 'faqmatch_request_seconds_count{job="faqmatch-ill", status="503"}', values: 0+10x1560 }
      - { series: 'faqmatch_request_seconds_count{job="faqmatch-ill", status="429"}', values: 0+10x1560 }
      - { series: 'faqmatch_request_seconds_bucket{job="faqmatch-well", route="/match", le="1.0"}', values: 0+100x1560 }
      - { series: 'faqmatch_request_seconds_bucket{job="faqmatch-well", route="/match", le="+Inf"}', values: 0+100x1560 }
      - { series: 'faqmatch_request_seconds_bucket{job="faqmatch-ill", route="/match", le="1.0"}', values: 0+90x1560 }
      - { series: 'faqmatch_request_seconds_bucket{job="faqmatch-ill", route="/match", le="5.0"}', values: 0+100x1560 }
      - { series: 'faqmatch_request_seconds_bucket{job="faqmatch-ill", route="/match", le="+Inf"}', values: 0+100x1560 }
      - { series: 'faqmatch_database_up{job="faqmatch-well"}', values: 1x1560 }
      - { series: 'faqmatch_database_up{job="faqmatch-ill"}', values: 0x1560 }
      - { series: 'faqmatch_redis_up{job="faqmatch-well"}', values: 1x1560 }
      - { series: 'faqmatch_redis_up{job="faqmatch-ill"}', values: 0x1560 }
      - { series: 'faqmatch_kb_revision{job="faqmatch-well", instance="a", kb="shop"}', values: 9x1560 }
      - { series: 'faqmatch_kb_revision{job="faqmatch-well", instance="b", kb="shop"}', values: 9x1560 }
      - { series: 'faqmatch_kb_revision{job="faqmatch-ill", instance="a", kb="shop"}', values: 7x1560 }
      - { series: 'faqmatch_kb_revision{job="faqmatch-ill", instance="b", kb="shop"}', values: 5x1560 }
      - { series: 'faqmatch_kb_revision{job="faqmatch-ill", instance="c", kb="shop"}', values: 0x1560 }
      - { series: 'faqmatch_matches_total{job="faqmatch-well", kb="shop", outcome="answer"}', values: 0+7x1560 }
      - { series: 'faqmatch_matches_total{job="faqmatch-well", kb="shop", outcome="none"}', values: 0+3x1560 }
      - { series: 'faqmatch_matches_total{job="faqmatch-ill", kb="shop", outcome="answer"}', values: 0+7x1399 9800x160 }
      - { series: 'faqmatch_matches_total{job="faqmatch-ill", kb="shop", outcome="none"}', values: 0+3x1560 }
      - { series: 'faqmatch_llm_requests_total{job="faqmatch-well", outcome="ok"}', values: 0+99x1560 }
      - { series: 'faqmatch_llm_requests_total{job="faqmatch-well", outcome="timeout"}', values: 0+1x1560 }
      - { series: 'faqmatch_llm_requests_total{job="faqmatch-ill", outcome="timeout"}', values: 0+9x1560 }
      - { series: 'faqmatch_source_stale{job="faqmatch-well", kb="shop", source="help"}', values: 0x1560 }
      - { series: 'faqmatch_source_stale{job="faqmatch-ill", kb="shop", source="help"}', values: 1x1560 }
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 1500m
        exp_samples:
          - { labels: '{alertname="FaqmatchErrors", job="faqmatch-ill"}', value: 1 }
          - { labels: '{alertname="FaqmatchOverloaded", job="faqmatch-ill"}', value: 1 }
          - { labels: '{alertname="FaqmatchSlow", job="faqmatch-ill"}', value: 1 }
          - { labels: '{alertname="FaqmatchDatabaseDown", job="faqmatch-ill"}', value: 1 }
          - { labels: '{alertname="FaqmatchRedisDown", job="faqmatch-ill"}', value: 1 }
          - { labels: '{alertname="FaqmatchLlmFailing", job="faqmatch-ill"}', value: 1 }
          - { labels: '{alertname="FaqmatchSourceStale", job="faqmatch-ill"}', value: 1 }
          - { labels: '{alertname="FaqmatchKbNotServed", job="faqmatch-ill"}', value: 1 }
          - { labels: '{alertname="FaqmatchReplicaBehind", job="faqmatch-ill"}', value: 1 }
          - { labels: '{alertname="FaqmatchFewerAnswers", job="faqmatch-ill"}', value: 1 }
      - expr: count(ALERTS{alertname="FaqmatchDown", alertstate="firing"})
        eval_time: 1510m
        exp_samples: [{ labels: "{}", value: 1 }]
