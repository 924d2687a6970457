"""Translating files and folders: `worklist` decides what goes where, and `run` does the work."""
