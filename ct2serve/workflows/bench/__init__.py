"""Load tests, and the search for the fastest settings. The self-test uses them too."""
