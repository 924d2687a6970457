"""Working out a model's token recipe: its vocabulary, tokenizer, languages and control tokens."""
