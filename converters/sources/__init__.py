"""What a user gave as the source of a conversion, and what cannot be converted."""
