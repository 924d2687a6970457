"""From text to the sentences that a model can translate, and back. No I/O and no threads."""
