"""One sentence through the model: its masks and terms, the checks, and the second tries."""
