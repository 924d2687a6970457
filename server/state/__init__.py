"""What the API keeps between requests, in `state_dir`."""
