"""Load tests, for `ct2serve bench`. They need the `bench` extra."""
