global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: ct2serve  # the alert Ct2serveDown looks for this name
    static_configs:
      - targets: ["ct2serve:8000"]
