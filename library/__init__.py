"""Translate with CTranslate2 models from Python."""
