# What `make run` serves. docs/reference/configuration.md lists every key.
models:
  t5-small:
    convert: google-t5/t5-small  # English into German, French and Romanian
