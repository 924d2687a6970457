# What the cuda11 profile serves. Paths are relative to /data in the containers.
models:
  t5-small:
    convert: {from: google-t5/t5-small, runtime: cuda11}
    path: models/t5-small-cuda11  # the other profiles keep their bundles in the same volume

# Finds a translation that the model made up. With CTranslate2 3.24 it runs on the CPU.
checker:
  convert: {from: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, runtime: cuda11}
  path: models/checker-cuda11
