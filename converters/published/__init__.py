"""Models that are published on Hugging Face: choosing, describing and fetching them."""
