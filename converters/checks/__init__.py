"""Trying a new bundle before it is published."""
