"""A configured model's life: read from disk, judged by the gate, loaded, replaced and unloaded."""
