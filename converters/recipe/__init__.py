"""Working out how a model is fed: its vocabulary, tokenizer, languages and control tokens."""
