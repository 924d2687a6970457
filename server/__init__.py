"""The translation server. It imports no training framework."""
