"""The model folder: its stamp, the header of model.bin, the token recipe and the tokenizers."""
