"""The `ct2serve` command: one module for each of its commands."""
