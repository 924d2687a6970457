"""Chooses the language pair and the sentences that the self-test translates."""

from collections.abc import Sequence
from typing import NamedTuple

from ct2serve.bundle.language_tags import closest
from ct2serve.converters.checks.samples import SAMPLES
from ct2serve.core.models.folder import Folder
from ct2serve.workflows import sentences

_COMPARED = 20  # sentences
_LONGEST_SENTENCE = 300  # characters
_CONTROL_TOKENS = 16  # at most, around a sentence


class SelfTestSentences(NamedTuple):
    pair: tuple[str, str]
    compared: list[str]  # translated on each device, and compared with the CPU's translations
    load: list[str]  # sent to the server as load


def choose_sentences(folder: Folder, own_lines: Sequence[str]) -> SelfTestSentences:
    """The user's lines, cut into sentences that fit the model, or else the built-in sentences."""
    pair, built_in = _pair_with_sentences(folder)
    room = max(folder.max_source_tokens - _CONTROL_TOKENS, 1)
    chosen = sentences.split_lines(own_lines, pair[0], min(_LONGEST_SENTENCE, room)) or built_in
    load = sentences.made_up() if chosen is SAMPLES["en"] else chosen
    return SelfTestSentences(pair, chosen[:_COMPARED], load)


def _pair_with_sentences(folder: Folder) -> tuple[tuple[str, str], list[str]]:
    """A pair whose source has built-in sentences. Failing that, any pair with the English ones."""
    for language, built_in in SAMPLES.items():
        for group in folder.languages:
            if found := closest(language, group.sources):
                pair = next((pair for pair in group.pairs() if pair[0] == found[1]), None)
                if pair:
                    return pair, built_in
    return next(folder.languages[0].pairs()), SAMPLES["en"]
