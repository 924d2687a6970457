server:
  shutdown_delay: 5  # go on serving until the Service has stopped sending requests here
  log_format: json
  workers: 2  # one process may not keep a card busy; `ct2serve selftest` finds the best number
models:
  t5-small:
    convert: {from: google-t5/t5-small, runtime: cuda11}
    path: models/t5-small-cuda11
checker:  # with CTranslate2 3.24 it runs on the CPU
  convert: {from: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, runtime: cuda11}
  path: models/checker-cuda11
# memories:
#   shop: memories/shop.tmx  # copy it into memories/ on the volume
