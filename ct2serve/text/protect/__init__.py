"""What the model must not change, and the masks that carry it through a translation."""
