"""A string catalogue as a tree of pieces. It is JSON in which a text and its state are one leaf."""

from ct2serve.formats import json_syntax
from ct2serve.formats.pieces.json import Cutter
from ct2serve.formats.pieces.json import cut as cut_json
from ct2serve.formats.pieces.layout import visible
from ct2serve.formats.pieces.members import STRING
from ct2serve.formats.xcstrings import FOR_REVIEW, LEAVES, values_of
from ct2serve.text.pieces import Piece


def cut(text: str) -> Piece:
    return _Catalogue(text).whole() if text.strip() else cut_json(text)


class _Catalogue(Cutter):
    def value(self, path: tuple[str, ...], start: int, space: str) -> tuple[Piece, int]:
        # The shortest path to a text is strings, its key, localizations, a language, stringUnit.
        if len(path) < 5 or path[-1] not in LEAVES or self.plain[start] != "{":
            return super().value(path, start, space)
        unit, end = json_syntax.value_at(self.plain, start)
        state = str(unit.get("state", ""))
        leaf = Piece(
            body=self.text[start:end],
            kind=STRING,
            text=visible("\n".join(str(each) for each in values_of(unit) if each is not None)),
            mark=state,
            is_doubted=state == FOR_REVIEW,
            indent=space.lstrip("\r\n"),
        )
        return leaf, end
