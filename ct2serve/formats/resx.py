""".NET's `.resx`. Strings change, and typed values, files and the form designer's data do not."""

import re

from ct2serve.bundle.errors import quoted
from ct2serve.formats import named_values
from ct2serve.formats.document import Document, FileOptions, invalid
from ct2serve.formats.edits import Edits
from ct2serve.formats.keys import with_codes
from ct2serve.formats.xml_tree import Element, escape_like, read_tree
from ct2serve.text.stopping import stoppable
from ct2serve.text.unit import Code, Content, Pair, Role, content_of, spelled

_ITEM = r"\{\d++ *+(?:, *+-?\d++ *+)?(?::[^{}]*+)?\}"  # such as {0} and {1,-8:N2}
_FORMAT_TOKEN = re.compile(rf"(\{{\{{|\}}\}})|({_ITEM})|([{{}}])|[^{{}}]++")
_DOUBLED_BRACES = str.maketrans({"{": "{{", "}": "}}"})
# The patterns of a file dialog's filter, as in `Pictures (*.png)|*.png;*.jpg|All files|*.*`.
_FILE_PATTERN = r"(?<![\w*.?-])[\w*?-]*+(?:\.[\w*?-]++)++"
_FILE_PATTERNS = rf"{_FILE_PATTERN}(?:[;,] ?{_FILE_PATTERN})*+"
_IS_FILTER = re.compile(r"\| ?\*\.")
# Properties of a control that are strings, and that nobody reads as words.
_PROPERTY_FOR_PROGRAMS = re.compile(
    r"\.(?:\w*(?:ImageKey|Url|Format|FormatString|CssClass)|HelpKeyword|HelpNamespace"
    r"|ImageLocation|Mask|Name|ShortcutKeyDisplayString)\Z"
)
_MAY_BE_A_FORM = re.compile(r"""name\s*+=\s*+["'][>&$]""")
_WEB_FORMS_CONTROL = re.compile(r"Resource\d++\.")
_ACCESS_KEY = re.compile(r"(?<!&)&\w++(?![;=])")
_LONE_AMPERSAND = re.compile(r"(?<!\S)&(?!\S)")
# What a comment says to translators' tools: Microsoft's `{Locked}` and `{Locked="git", "push"}`,
# and ResX Resource Manager's `@Invariant`.
_ALL_LOCKED = re.compile(r"(?i)\{Locked\}|@Invariant")
_TERM = re.compile(r'"((?:[^"\\]|\\.){1,200}+)"')
_LOCKED_TERMS = re.compile(rf"(?i)\{{Locked ?= ?((?:{_TERM.pattern}[, ]*+)++)")
_MOST_TERMS = 100


def parse(text: str, options: FileOptions) -> Document:
    edits = Edits(text, options)
    root = read_root(edits)
    is_form = _is_form(root)
    for data in filter(is_string, root.find_each("data")):
        # A `data` with no elements inside it is its own value.
        for value in data.find("value")[:1] if data.children else [data]:
            _add_string(edits, data, value, is_form, options)
    return edits.document()


def read_root(edits: Edits) -> Element:
    root = read_tree(edits, ".resx")
    if root.tag != "root":
        raise invalid(f"The .resx file's root element is {quoted(root.tag)}. Expected 'root'.")
    return root


def _is_form(root: Element) -> bool:
    """Whether the form designer wrote it. A file with no name of its kind is not read for this."""
    if not _MAY_BE_A_FORM.search(root.text):
        return False
    return any(data.get("name").startswith((">>", "$this.")) for data in root.find_each("data"))


def is_string(data: Element) -> bool:
    """A name that starts with `>>` holds the designer's name, type or parent of a control."""
    kind = data.get("type").partition(",")[0].strip()
    is_plain = kind in ("", "System.String") and not data.get("mimetype")
    return is_plain and not data.get("name").startswith(">>")


def _add_string(
    edits: Edits, data: Element, value: Element, is_form: bool, options: FileOptions
) -> None:
    name, text = data.get("name"), _text(value)
    if not named_values.is_chosen(name, text, options):
        return
    if not all(isinstance(part, str) for part in value.content()):
        reason = "it has elements, comments or entities of its own among its words"
        named_values.warn_untranslated(edits, name, reason)
        return
    comment = " ".join(map(_text, data.find("comment")))
    is_control = is_form or _WEB_FORMS_CONTROL.search(name)
    is_kept = bool(
        _ALL_LOCKED.search(comment)
        or (is_control and _PROPERTY_FOR_PROGRAMS.search(name))
        or text.lstrip().startswith(r"{\rtf")
    )
    # In a label, `&` marks the access key, and `&&` shows an ampersand.
    is_label = (is_form and name.endswith(".Text")) or _ACCESS_KEY.search(text)
    doubles_ampersands = is_label and not _LONE_AMPERSAND.search(text)
    text = text.replace(" && ", " & ") if doubles_ampersands else text
    composite = _composite_format(text)
    source = _protected(composite or text, comment, is_filter=bool(_IS_FILTER.search(text)))
    to_xml = escape_like(value.inner)

    def escape(new: str) -> str:
        new = new.translate(_DOUBLED_BRACES) if composite else new
        return _LONE_AMPERSAND.sub("&&", new) if doubles_ampersands else new

    def write(translation: Content) -> str:
        return to_xml(spelled(translation, escape)).replace("\n", edits.newline)

    unit = named_values.unit_of(name, source, is_kept)
    edits.add_unit(value.inner_start, value.inner_end, unit, write)


def _text(element: Element) -> str:
    return "".join(part if isinstance(part, str) else part.written for part in element.content())


def _composite_format(text: str) -> Content | None:
    """If the text is one for `String.Format`: its items as codes, and `{{` as one brace."""
    tokens = list(stoppable(_FORMAT_TOKEN.finditer(text)))
    if any(token[3] for token in stoppable(tokens)) or not any(token[2] for token in tokens):
        return None
    return content_of(
        Code(Role.WORD, token[2]) if token[2] else token[0][0] if token[1] else token[0]
        for token in stoppable(tokens)
    )


def _protected(content: Content, comment: str, is_filter: bool) -> Content:
    """The content with a code for each term that its comment locks, and each pattern of files."""
    terms = {
        part
        for locked in _LOCKED_TERMS.finditer(comment)
        for term in _TERM.findall(locked[1])
        for part in re.split(_ITEM, re.sub(r'\\(")', r"\1", term))
        if any(map(str.isalpha, part)) and not {"{", "}"} & set(part)
    }
    longest = sorted(map(str.strip, terms), key=lambda term: (-len(term), term))[:_MOST_TERMS]
    patterns = [*map(re.escape, longest), *[_FILE_PATTERNS] * is_filter]
    if not patterns:
        return content
    code = re.compile(f"({'|'.join(patterns)})")
    items: list[str | Code | Pair] = []
    for item in [content] if isinstance(content, str) else content:
        items += with_codes(item, code) if isinstance(item, str) else [item]
    return content_of(items)
