server:
  shutdown_delay: 5  # go on serving until the Service has stopped sending requests here
  log_format: json
models:
  t5-small:
    convert: {from: google-t5/t5-small, runtime: cuda11}
    path: models/t5-small-cuda11
