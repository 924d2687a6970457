"""Scoring bundles, beam sizes and compute types against reference translations."""
