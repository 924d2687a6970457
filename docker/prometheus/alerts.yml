# Test with: promtool test rules alerts_test.yml
groups:
  - name: ct2serve
    rules:
      - alert: Ct2serveDown
        expr: up{job="ct2serve"} == 0 or absent(up{job="ct2serve"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.instance \"ct2serve\" }} cannot be scraped. Read its log, or run `ct2serve doctor`."

      # Not model_ready: that is 0 too for a model that is unloaded on purpose. Without the status
      # label, and over a window, because a failed model passes through other states as it retries.
      - alert: Ct2serveModelNotServing
        expr: max without (status) (max_over_time(ct2serve_model_status{model!="checker", status=~"refused|failed"}[1m]))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Model {{ $labels.model }} was refused or has failed on {{ $labels.instance }}. GET /models says why."

      # Only a warning, because translation goes on without the checker.
      - alert: Ct2serveCheckerDown
        expr: max without (status) (max_over_time(ct2serve_model_status{model="checker", status=~"refused|failed"}[1m]))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The checker was refused or has failed on {{ $labels.instance }}, so the meaning of translations is not checked. GET /models says why."

      # Probes are left out: /ready answers 503 at every start, and their 200s would hide errors.
      - record: job_status:ct2serve_requests:rate5m
        expr: sum by (job, status) (rate(ct2serve_requests_total{route!~"/health|/ready|/metrics"}[5m]))

      - alert: Ct2serveErrors
        expr: |
          sum by (job) (job_status:ct2serve_requests:rate5m{status=~"5.."})
            / sum by (job) (job_status:ct2serve_requests:rate5m) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests end in a 5xx."

      - alert: Ct2serveTurningAway
        expr: |
          sum by (job) (job_status:ct2serve_requests:rate5m{status="429"})
            / sum by (job) (job_status:ct2serve_requests:rate5m) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests get a 429: the queue is full, or a key is over its rate."

      - alert: Ct2serveQueueSlow
        expr: |
          histogram_quantile(0.5, sum by (job, model, le) (rate(ct2serve_queue_wait_seconds_bucket[5m]))) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Half of the sentences for {{ $labels.model }} wait over 10 s for a batch. Add replicas."

      - alert: Ct2serveOutOfMemory
        expr: increase(ct2serve_engine_faults_total{kind="out_of_memory"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Model {{ $labels.model }} ran out of memory on {{ $labels.instance }}. Lower `max_batch_tokens` or `replicas`."

      - alert: Ct2serveDeviceFault
        expr: increase(ct2serve_engine_faults_total{kind="fatal"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Model {{ $labels.model }} met a CUDA error on {{ $labels.instance }}. Check the log and `nvidia-smi`."

      - alert: Ct2serveReloadRefused
        expr: increase(ct2serve_reloads_total{result="refused"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused a new config and serves the old one. Fix the file before a restart reads it."
