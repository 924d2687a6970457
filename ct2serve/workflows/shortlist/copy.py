"""Writing a copy of a bundle with a shortlist.

CTranslate2 builds a list of tokens for each batch, but remembers a control token's position from
the first list that held it. In a later batch it would then force a wrong first token, such as
another language's, or miss the end token. The copy therefore has its control tokens at the head of
its vocabulary, and every list holds that whole head, so their positions never change.

Tokens are moved together with their weights, which changes no translation. A release that ignores
the list can thus still serve the copy.
"""

import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from ct2serve.bundle.codec import Codec
from ct2serve.bundle.corrections import corrected
from ct2serve.bundle.stamp import Shortlist, Stamp, file_records
from ct2serve.bundle.vocabulary import read_vocabulary, vocabulary_file, write_vocabulary
from ct2serve.bundle.weights import WEIGHTS_FILE, read_header

_LIST_FILE = "vmap.txt"
_RESERVED = 4  # the first ids, which most families give to their special tokens
_BY_TOKEN = re.compile(r"(encoder|decoder)/(embeddings(_0)?|projection)/")


def copy_bundle(original: Path, stamp: Stamp, copy: Path, codecs: Sequence[Codec]) -> set[str]:
    """Copy all but the stamp and any list. Returns the tokens that every list must hold."""
    copy.mkdir()
    for name in stamp.files.keys() - {_LIST_FILE}:
        shutil.copyfile(original / name, copy / name)
    tokens, special = read_vocabulary(copy, "target"), codecs[0].special
    control = {special.start, special.end, special.decoder_start}
    control.update(token for codec in codecs for token in codec.target_prefix)
    ids = [index for index, token in enumerate(tokens) if token in control]
    head = _RESERVED + len(ids)
    free = (index for index in range(_RESERVED, head) if index not in ids)
    if swaps := [(index, next(free)) for index in ids if index >= head]:
        for one, other in swaps:
            tokens[one], tokens[other] = tokens[other], tokens[one]
        write_vocabulary(vocabulary_file(copy, "target"), tokens)
        _swap_rows(copy, swaps, len(tokens))
    return set(tokens[:head])


def _swap_rows(folder: Path, swaps: Iterable[tuple[int, int]], rows: int) -> None:
    """Swap these rows in every variable that has a row for each target token.

    Tied variables share one place in the file, and that place is swapped only once.
    """
    shared = vocabulary_file(folder, "source") == vocabulary_file(folder, "target")
    places = {
        variable.place
        for name, variable in read_header(folder).variables.items()
        if (found := _BY_TOKEN.match(name))
        and (shared or found[1] == "decoder")
        and variable.shape[:1] == (rows,)
    }
    with (folder / WEIGHTS_FILE).open("r+b") as file:
        for pair in swaps:
            for place in places:
                size, old = len(place) // rows, []
                for index in pair:
                    file.seek(place[index * size])
                    old.append(file.read(size))
                for index, row in zip(pair, reversed(old), strict=True):
                    file.seek(place[index * size])
                    file.write(row)


def write_list(copy: Path, stamp: Stamp, shortlist: Shortlist, lines: Iterable[str]) -> None:
    """Give the copy a list, in place of any that it has, and a stamp that records it."""
    (copy / _LIST_FILE).write_bytes("".join(lines).encode())
    # The list was learnt with the corrected recipe, so the copy's stamp must hold that one.
    recipe = corrected(stamp)[1].model_dump(mode="json", exclude_defaults=True)
    changes = {"files": file_records(copy), "shortlist": shortlist, "recipe": recipe}
    stamp.model_copy(update=changes).write(copy)
