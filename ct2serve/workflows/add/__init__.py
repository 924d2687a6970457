"""Finding a published model for a language pair, converting it and listing it in models.yaml."""
