"""The pictures and other files that a page holds as `data:` addresses.

One may be a thousand times the size of the page's text. So it is set aside while the page is
counted, translated and checked, and a short address holds its place:

    in the file   <img alt="A dog" src="data:image/png;base64,iVBORw0KGgo...">
    in the unit   <img alt="A dog" src="data://0">
"""

import re

from ct2serve.text import stopping

_PLACE = re.compile(r"data://\d++")
# An author's own address that looks like a place is set aside too, so that each has one meaning.
_PICTURE = re.compile(
    rf"{_PLACE.pattern}|data:(?<!\wdata:)[\w.+/;=-]{{0,200}}?;base64,[A-Za-z0-9+/=%]{{32,}}+",
    re.ASCII,
)


class Pictures:
    """`page` is the text without them."""

    def __init__(self, text: str) -> None:
        self._by_place: dict[str, str] = {}
        self.page = _PICTURE.sub(self._set_aside, text)

    def _set_aside(self, picture: re.Match[str]) -> str:
        stopping.check()
        self._by_place[place := f"data://{len(self._by_place)}"] = picture[0]
        return place

    def put_back(self, translation: str) -> str:
        """Each is written only once, so that a glossary cannot multiply it."""
        waiting = dict(self._by_place)

        def picture(place: re.Match[str]) -> str:
            stopping.check()
            return waiting.pop(place[0], place[0])

        return _PLACE.sub(picture, translation) if waiting else translation
