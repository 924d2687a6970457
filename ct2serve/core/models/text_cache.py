"""The translations of whole texts. A repeated text skips the tokenizer and every check, which
cost several times what the rest of its request does."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ct2serve.core.cache import Cache
from ct2serve.core.options import Options
from ct2serve.text.memory import Memory
from ct2serve.text.sentence.meaning import UNCHECKED
from ct2serve.text.unit import Result, Unit

_LONGEST = 2000  # characters; a longer text still finds its sentences in the sentence cache
_PART_BYTES = 150  # the overhead of the objects around each string, such as a warning


class TextCache:
    """One loaded model's part of the shared cache of texts. The key is the options and the text."""

    def __init__(self, cache: Cache, count: Callable[[int, int], None]) -> None:
        self._cache = cache
        self._count = count  # hits, misses
        self._version = object()  # in every key, so that a reloaded model starts afresh

    def look_up(self, options: Options, texts: Sequence[str]) -> list[Result] | None:
        """The translations of all the texts, or None if any is missing."""
        if not _may_keep(options):
            return None
        outputs, options = [], _as_key(options)
        for text in texts:
            if not (output := self._cache.get((self._version, options, text))):
                return None
            outputs.append(output)
        self._count(len(texts), 0)
        return outputs

    def keep(self, options: Options, units: Sequence[Unit], outputs: Sequence[Result]) -> None:
        if not _may_keep(options):
            return
        options = _as_key(options)
        for unit, output in zip(units, outputs, strict=True):
            if options.checked_by is not None and any(
                n.code == UNCHECKED.code for n in output.warnings
            ):
                continue
            # A text is known by its words, which do not tell one plural form from another.
            text, is_plain = unit.content, unit.format == "text" and not unit.counted
            if isinstance(text, str) and is_plain and len(text) <= _LONGEST:
                parts = [text, output.text, *(notice.message for notice in output.warnings)]
                parts += [part for each in output.segments for part in (each.source, each.text)]
                parts += [alternative.text for alternative in output.alternatives]
                size = sum(part.__sizeof__() + _PART_BYTES for part in parts)
                self._cache.put((self._version, options, text), output, size)


def _as_key(options: Options) -> Options:
    """With a memory's digest in its place, so that the cache keeps no replaced memory alive."""
    memory = options.memory
    return replace(options, memory=memory.digest) if isinstance(memory, Memory) else options


def _may_keep(options: Options) -> bool:
    """Whether translations with these options may be cached.

    A glossary or a list of tags can be too large for a key. A configured glossary, the memory
    that a name stands for, and the limit on the depth of markup can also change at a reload.
    """
    tags = options.ignore_tags or options.splitting_tags or options.non_splitting_tags
    may_change = options.glossary is not None or isinstance(options.memory, str)
    return not may_change and options.format == "text" and not tags
