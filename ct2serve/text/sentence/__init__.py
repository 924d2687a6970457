"""Checks of the model's output, and second tries where a check fails."""
