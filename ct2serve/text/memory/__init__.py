"""Translation memories: people's translations, which are used in place of the model's."""

from ct2serve.text.memory.store import Memory, MemoryBuilder, MemoryEntry

__all__ = ["Memory", "MemoryBuilder", "MemoryEntry"]
