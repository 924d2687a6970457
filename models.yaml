# What `make run` serves. docs/reference/configuration.md lists every key.
models:
  t5-small:
    convert: google-t5/t5-small  # English into German, French and Romanian

# Finds a translation that the model made up. docs/how-to/check-meaning.md says how.
checker:
  convert: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2

# People's translations, which a request asks for with "memory": "shop".
# memories:
#   shop: memories/shop.tmx
