"""Installing the pinned packages that a conversion needs, and running scripts with them."""
