"""Unpacking and recognising the source of a conversion, and explaining what cannot be converted."""
