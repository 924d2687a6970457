"""Checking that a new bundle translates, before it is moved into place."""
