# What the cuda10.2 profile serves. Paths are relative to /data in the containers.
# CTranslate2 2.24 runs neither T5 nor a checker. Put your fairseq checkpoint in docker/checkpoints/
# as model.pt, with its dictionaries and its BPE codes or SentencePiece model.
models:
  fairseq:
    convert: {from: checkpoints/model.pt, runtime: cuda10.2}
    path: models/fairseq-cuda10.2  # the other profiles keep their bundles in the same volume
