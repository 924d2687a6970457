"""Code that runs only in a converter subprocess. Each script is a module with a `main`."""
