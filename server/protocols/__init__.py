"""One thin adapter per protocol, over the same service."""
