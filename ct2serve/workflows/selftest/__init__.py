"""Proving, step by step, that this host translates correctly with a model."""
