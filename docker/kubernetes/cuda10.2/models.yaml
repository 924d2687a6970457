server:
  shutdown_delay: 5  # go on serving until the Service has stopped sending requests here
  log_format: json
  workers: 2  # one process may not keep a card busy; `ct2serve selftest` finds the best number
# CTranslate2 2.24 runs neither T5 nor a checker.
models:
  fairseq:  # copy your files into checkpoints/ on the volume
    convert: {from: checkpoints/model.pt, runtime: cuda10.2}
    path: models/fairseq-cuda10.2
# memories:
#   shop: memories/shop.tmx  # copy it into memories/ on the volume
