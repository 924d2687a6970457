server:
  shutdown_delay: 5  # go on serving until the Service has stopped sending requests here
  log_format: json
models:
  fairseq:  # CTranslate2 2.24 has no T5. Copy your files into checkpoints/ on the volume.
    convert: {from: checkpoints/model.pt, runtime: cuda10.2}
    path: models/fairseq-cuda10.2
