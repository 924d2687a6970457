"""Converting a checkpoint, or a published model, into a bundle."""
