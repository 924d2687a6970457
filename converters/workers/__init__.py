"""Code that runs only in a converter subprocess. Each worker is a module with a `main`."""
