"""Placing the tags of a sentence on the words of its translation."""
