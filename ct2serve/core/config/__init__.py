"""models.yaml: its schema, and reading it with errors that name the line."""
