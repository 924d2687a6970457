"""One loaded model's finished texts. A repeated text then skips the tokenizer and every check,
which cost several times what the rest of its request does."""

from collections.abc import Callable, Hashable, Sequence

from ct2serve.core.cache import Cache
from ct2serve.text.task import Translated

_LONGEST = 2000  # characters; a longer text still finds its sentences in the cache
_PART_BYTES = 150  # of a warning's or an alternative's own objects


class TextCache:
    def __init__(self, cache: Cache, count: Callable[[int, int], None]) -> None:
        self._cache = cache
        self._count = count  # hits, misses
        self._version = object()

    def look_up(self, options: Hashable, texts: Sequence[str]) -> list[Translated] | None:
        """All of them, or None."""
        outputs = []
        for text in texts:
            if not (output := self._cache.get((self._version, options, text))):
                return None
            outputs.append(output)
        self._count(len(texts), 0)
        return outputs

    def keep(self, options: Hashable, texts: Sequence[str], outputs: Sequence[Translated]) -> None:
        for text, output in zip(texts, outputs, strict=True):
            if len(text) <= _LONGEST:
                parts = [text, output.text, *(notice.message for notice in output.warnings)]
                parts += [alternative.text for alternative in output.alternatives]
                size = sum(part.__sizeof__() + _PART_BYTES for part in parts)
                self._cache.put((self._version, options, text), output, size)
