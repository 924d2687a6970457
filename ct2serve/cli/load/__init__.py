"""Load tests, for `ct2serve bench` and `ct2serve selftest`. Only plots need the `bench` extra."""
