"""Where a text is cut: at its layout, between sentences, and inside sentences that are too long."""
