"""What Java's, .NET's and Apple's resource files share: a flat list of names and values."""

from ct2serve.formats.document import FileOptions, malformed
from ct2serve.formats.edits import Edits
from ct2serve.formats.keys import key_location
from ct2serve.text.notices import Notice
from ct2serve.text.prose.settings import is_setting
from ct2serve.text.unit import Content, Unit, spelled


def is_chosen(name: str, text: str, options: FileOptions) -> bool:
    """The dots of a name are read as a path too, so that `menu` takes `menu.file.open`."""
    is_taken = options.selection.takes(text, (name,), tuple(name.split(".")))
    return is_taken and any(map(str.isalpha, text))


def unit_of(name: str, content: Content, is_kept: bool = False) -> Unit:
    is_kept = is_kept or is_setting((name,), spelled(content))
    return Unit(content, "text", key_location([name]), (name,), is_kept=is_kept)


def warn_untranslated(edits: Edits, name: str, reason: str) -> None:
    message = f"The value was left as it is, because {reason}. Translate it yourself."
    edits.warn(key_location([name]), Notice("untranslated", message))


def whole_characters(text: str, kind: str, line: int) -> str:
    """Escapes spell an emoji as two halves, which this joins."""
    try:
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        problem = "has half of a surrogate pair, which is no character. Complete it or remove it."
        raise malformed(kind, line, problem) from None
