"""Making a faster copy of a bundle, which scores only the likely target tokens."""
