server:
  shutdown_delay: 5  # go on serving until the Service has stopped sending requests here
  log_format: json
models:
  t5-small:
    convert: google-t5/t5-small
checker:
  convert: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
# memories:
#   shop: memories/shop.tmx  # copy it into memories/ on the volume
