# Values for the prometheus-adapter Helm chart, which gives the autoscaler each pod's queue.
rules:
  custom:
    - seriesQuery: ct2serve_queue_sentences{namespace!="",pod!=""}
      resources:
        overrides:
          namespace: {resource: namespace}
          pod: {resource: pod}
      metricsQuery: sum by (<<.GroupBy>>) (avg_over_time(<<.Series>>{<<.LabelMatchers>>}[1m]))
