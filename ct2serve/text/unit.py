"""Units."""

from typing import Literal

Format = Literal["text", "html", "xml", "markdown"]
