"""The HTTP server: its process, keys, metrics, stored files and protocols."""
