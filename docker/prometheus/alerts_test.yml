rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a replica that stops answering
    interval: 1m
    input_series:
      - {series: 'up{job="ct2serve", instance="a"}', values: 1 0 1 1 0 0 0}
      - {series: 'up{job="other", instance="b"}', values: 0x6}
    alert_rule_test:
      - {alertname: Ct2serveDown, eval_time: 5m}
      - alertname: Ct2serveDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: ct2serve, instance: a}
            exp_annotations:
              summary: a cannot be scraped. Read its log, or run `ct2serve doctor`.

  - name: no replica is discovered at all
    interval: 1m
    input_series:
      - {series: 'up{job="other", instance="b"}', values: 1x3}
    alert_rule_test:
      - alertname: Ct2serveDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: ct2serve}
            exp_annotations:
              summary: ct2serve cannot be scraped. Read its log, or run `ct2serve doctor`.

  - name: refused and retrying models alert, an unloaded or recovered one does not
    interval: 30s
    input_series:
      - {series: 'ct2serve_model_status{instance="a", model="new", status="refused"}', values: 1x8}
      - {series: 'ct2serve_model_status{instance="a", model="big", status="failed"}', values: 1 1 1 1 stale 1 1 1 1}
      - {series: 'ct2serve_model_status{instance="a", model="idle", status="unloaded"}', values: 1x8}
      - {series: 'ct2serve_model_status{instance="a", model="back", status="failed"}', values: 1 stale}
    alert_rule_test:
      - alertname: Ct2serveModelNotServing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, model: new}
            exp_annotations:
              summary: Model new was refused or has failed on a. GET /models says why.
          - exp_labels: {severity: critical, instance: a, model: big}
            exp_annotations:
              summary: Model big was refused or has failed on a. GET /models says why.
      - {alertname: Ct2serveCheckerDown, eval_time: 3m}

  - name: a checker that is down has its own alert, and is no model that does not serve
    interval: 30s
    input_series:
      - {series: 'ct2serve_model_status{instance="a", model="checker", status="failed"}', values: 1 1 1 1 stale 1 1 1 1}
      - {series: 'ct2serve_model_status{instance="a", model="m", status="ready"}', values: 1x8}
      - {series: 'ct2serve_model_status{instance="b", model="checker", status="ready"}', values: 1x8}
    alert_rule_test:
      - {alertname: Ct2serveModelNotServing, eval_time: 3m}
      - alertname: Ct2serveCheckerDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, model: checker}
            exp_annotations:
              summary: The checker was refused or has failed on a, so the meaning of translations is not checked. GET /models says why.

  - name: healthy probes do not hide failing translations
    interval: 1m
    input_series:
      - {series: 'ct2serve_requests_total{job="j", route="/health", status="200"}', values: 0+1000x20}
      - {series: 'ct2serve_requests_total{job="j", route="/translate", status="200"}', values: 0+7x20}
      - {series: 'ct2serve_requests_total{job="j", route="/translate", status="429"}', values: 0+2x20}
      - {series: 'ct2serve_requests_total{job="j", route="/translate", status="500"}', values: 0+1x20}
    alert_rule_test:
      - alertname: Ct2serveErrors
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: j}
            exp_annotations:
              summary: 10% of requests end in a 5xx.
      - alertname: Ct2serveTurningAway
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: j}
            exp_annotations:
              summary: "20% of requests get a 429: the queue is full, or a key is over its rate."

  - name: a slow start, clients' mistakes and rare errors are no alert
    interval: 1m
    input_series:
      - {series: 'ct2serve_requests_total{job="j", route="/ready", status="503"}', values: 0+100x20}
      - {series: 'ct2serve_requests_total{job="j", route="/translate", status="200"}', values: 0+50x20}
      - {series: 'ct2serve_requests_total{job="j", route="/translate", status="422"}', values: 0+50x20}
      - {series: 'ct2serve_requests_total{job="j", route="/translate", status="429"}', values: 0+1x20}
      - {series: 'ct2serve_requests_total{job="j", route="/translate", status="500"}', values: 0+1x20}
    alert_rule_test:
      - {alertname: Ct2serveErrors, eval_time: 15m}
      - {alertname: Ct2serveTurningAway, eval_time: 15m}

  - name: only the model whose sentences wait is slow
    interval: 1m
    input_series:
      - {series: 'ct2serve_queue_wait_seconds_bucket{job="j", model="slow", le="10.0"}', values: 0+40x20}
      - {series: 'ct2serve_queue_wait_seconds_bucket{job="j", model="slow", le="30.0"}', values: 0+100x20}
      - {series: 'ct2serve_queue_wait_seconds_bucket{job="j", model="slow", le="+Inf"}', values: 0+100x20}
      - {series: 'ct2serve_queue_wait_seconds_bucket{job="j", model="fast", le="10.0"}', values: 0+60x20}
      - {series: 'ct2serve_queue_wait_seconds_bucket{job="j", model="fast", le="30.0"}', values: 0+100x20}
      - {series: 'ct2serve_queue_wait_seconds_bucket{job="j", model="fast", le="+Inf"}', values: 0+100x20}
    alert_rule_test:
      - alertname: Ct2serveQueueSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: j, model: slow}
            exp_annotations:
              summary: Half of the sentences for slow wait over 10 s for a batch. Add replicas.

  - name: a single fault or refused reload alerts, then clears
    interval: 1m
    input_series:
      - {series: 'ct2serve_engine_faults_total{instance="a", model="m", kind="out_of_memory"}', values: 0 0 1x20}
      - {series: 'ct2serve_engine_faults_total{instance="a", model="m", kind="fatal"}', values: 0 0 1x20}
      - {series: 'ct2serve_engine_faults_total{instance="a", model="m", kind="input"}', values: 0+1x22}
      - {series: 'ct2serve_reloads_total{instance="a", result="refused"}', values: 0 0 1x20}
      - {series: 'ct2serve_reloads_total{instance="a", result="ok"}', values: 0+1x22}
    alert_rule_test:
      - alertname: Ct2serveOutOfMemory
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, model: m, kind: out_of_memory}
            exp_annotations:
              summary: Model m ran out of memory on a. Lower `max_batch_tokens` or `replicas`.
      - alertname: Ct2serveDeviceFault
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, model: m, kind: fatal}
            exp_annotations:
              summary: Model m met a CUDA error on a. Check the log and `nvidia-smi`.
      - alertname: Ct2serveReloadRefused
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, result: refused}
            exp_annotations:
              summary: a refused a new config and serves the old one. Fix the file before a restart reads it.
      - {alertname: Ct2serveOutOfMemory, eval_time: 20m}
      - {alertname: Ct2serveDeviceFault, eval_time: 20m}
      - {alertname: Ct2serveReloadRefused, eval_time: 20m}
