"""The writers of large_files.py for the formats that are text."""

import base64
import json
from typing import NamedTuple

_NOTE = "Shown on the page of settings, below the list of devices. Keep it short, as room is tight."
_XML = '<?xml version="1.0" encoding="utf-8"?>\n'


def is_marked(text):
    """Whether a word of this text is bold or the like, as in about one text of four."""
    return len(text) % 4 == 0 and text.endswith(".")


class Layout(NamedTuple):
    """A file as a head, an entry for each text, and a tail, with paddings spread between them.

    In `entry` and `padding`, @n is a running number, @text the text, and @marked the text with its
    second word between the two `marks`, if it `is_marked`.
    """

    head: str
    entry: str
    padding: str = ""
    tail: str = ""
    separator: str = ""
    marks: tuple[str, str] = ("", "")

    def __call__(self, texts, spare, rng):
        return (self.head + self.body(texts, spare) + self.tail).encode()

    def body(self, texts, spare=0):
        each = len(self.padding.replace("@n", "000000").encode()) + len(self.separator)
        count = spare // each if self.padding else 0
        rows = []
        for at, text in enumerate(texts):
            paddings = count * (at + 1) // len(texts) - count * at // len(texts)
            for template in (*[self.padding] * paddings, self.entry):
                rows.append(template.replace("@n", f"{len(rows):06}"))
            rows[-1] = rows[-1].replace("@text", text).replace("@marked", self._marked(text))
        return self.separator.join(rows)

    def _marked(self, text):
        if not is_marked(text):
            return text
        first, second, rest = text.split(" ", 2)
        return f"{first} {self.marks[0]}{second}{self.marks[1]} {rest}"


def _subtitles(head, cue, padding="", time="{:02}:{:02}:{:02}.000"):
    def clock(seconds):
        return time.format(seconds // 3600, seconds // 60 % 60, seconds % 60)

    def write(texts, spare, rng):
        cues = [
            cue.format(n=n + 1, start=clock(3 * n), end=clock(3 * n + 2), text=text)
            for n, text in enumerate(texts)
        ]
        return Layout(head, "@text", padding)(cues, spare, rng)

    return write


def _dataset(head, row):
    """Other columns take up the room. One is random, so that it does so when it is packed too."""

    def write(texts, spare, rng):
        each = spare // len(texts) * 3 // 4
        rows = (
            row.format(n, text, base64.b64encode(rng.randbytes(each)).decode())
            for n, text in enumerate(texts)
        )
        return (head + "".join(rows)).encode()

    return write


def _page(head):
    """The padding is what a site's generator puts between paragraphs: wrappers and icons."""
    icon = (
        '<div class="card card--wide" id="card-@n" data-track="list.item.@n"><a class="icon" '
        'href="/items/@n/?from=list"><svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24">'
        f'<path d="M3 12{"l2.5 4.25c.4-.3 1.1-.3 1.5 0" * 8}z"/></svg></a></div>\n'
    )
    head += '<head><meta charset="utf-8"/></head><body>\n'
    return Layout(head, '<p id="p@n">@marked</p>\n', icon, "</body></html>\n", "", ("<b>", "</b>"))


def _markdown(head, padding=""):
    code = "".join(f"result_{n} = client.fetch(item=@n, page={n}, timeout=30)\n" for n in range(10))
    return Layout(head, "@marked\n\n", f"{padding}```python\n{code}```\n\n", marks=("**", "**"))


def _gettext(language, padding):
    head = (
        f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n'
        '"Content-Type: text/plain; charset=UTF-8\\n"\n\n'
    )
    entry = f'#. {_NOTE}\n#: src/views/page_@n.py:42\nmsgid "@text"\nmsgstr ""\n\n'
    return Layout(head, entry, padding)


def _string_catalogue():
    def entry(**values):
        units = {
            language: {"stringUnit": {"state": "translated", "value": value}}
            for language, value in values.items()
        }
        body = {"comment": _NOTE, "extractionState": "manual", "localizations": units}
        written = json.dumps(body, indent=2, separators=(",", " : "))
        return '    "settings.item.@n" : ' + written.replace("\n", "\n    ")

    head = '{\n  "sourceLanguage" : "en",\n  "strings" : {\n'
    done = entry(de=_DONE[1], en=_DONE[0], fr="La porte est ouverte.")
    return Layout(head, entry(en="@text"), done, '\n  },\n  "version" : "1.0"\n}\n', ",\n")


_DONE = "The door of room @n is open.", "Die Tür von Raum @n ist offen."
_REFERENCES = "".join(f"#: src/views/page_@n/part_{n}.py:{7 * n + 3}\n" for n in range(6))
_SIZES = ", ".join(str(16 * n) for n in range(1, 20))
_LINK = "https://example.org/static/pictures/settings/devices/@n/large.png"

WRITERS = {
    "txt": Layout("", "@text\n\n"),
    "html": _page('<!DOCTYPE html>\n<html lang="en">'),
    "xhtml": _page(f'{_XML}<html xmlns="http://www.w3.org/1999/xhtml" xml:lang="en">'),
    "md": _markdown("---\nlayout: page\n---\n\n"),
    "mdx": _markdown('import Chart from "./chart"\n\n', "<Chart id={@n} wide />\n\n"),
    "xml": Layout(
        f"{_XML}<catalogue>\n",
        '<item id="i@n"><description>@text</description></item>\n',
        f'<stock id="s@n" warehouse="north" updated="2024-05-01T10:00:00Z" sizes="{_SIZES}">'
        f'<picture href="{_LINK}" width="640" height="480"/></stock>\n',
        "</catalogue>\n",
    ),
    "srt": _subtitles("", "{n}\n{start} --> {end}\n{text}\n\n", time="{:02}:{:02}:{:02},000"),
    "vtt": _subtitles(
        "WEBVTT\n\n", "{start} --> {end} line:85% align:center\n{text}\n\n", f"NOTE {_NOTE}\n\n"
    ),
    "ass": _subtitles(
        "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
        "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n",
        "Dialogue: 0,{start},{end},Default,,0,0,0,,{text}\n",
        f"Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,{_NOTE}\n",
        time="{}:{:02}:{:02}.00",
    ),
    "po": _gettext("de", f'#. {_NOTE}\n{_REFERENCES}msgid "{_DONE[0]}"\nmsgstr "{_DONE[1]}"\n\n'),
    "pot": _gettext("", _REFERENCES),
    "json": Layout(
        "{\n",
        '  "settings.devices.item_@n": "@text"',
        f'  "picture_@n": {{"sizes": [{_SIZES}], "width": 640, "height": 480, "lazy": true}}',
        "\n}\n",
        ",\n",
    ),
    "arb": Layout(
        '{\n  "@@locale": "en",\n',
        f'  "item@n": "@text",\n  "@item@n": {{"description": "{_NOTE}"}}',
        f'  "@removed@n": {{"description": "{_NOTE} {_NOTE}", "type": "text"}}',
        "\n}\n",
        ",\n",
    ),
    "yaml": Layout("en:\n", "  item_@n: @text\n", f"  # {_NOTE}\n  # {_LINK}\n  width_@n: 640\n"),
    "properties": Layout("", "settings.devices.item_@n=@text\n", f"# {_NOTE}\n"),
    "resx": Layout(
        f'{_XML}<root>\n  <resheader name="resmimetype"><value>text/microsoft-resx</value>'
        "</resheader>\n",
        '  <data name="Item@n" xml:space="preserve">\n    <value>@text</value>\n'
        f"    <comment>{_NOTE}</comment>\n  </data>\n",
        '  <data name="Icon@n" type="System.Drawing.Bitmap, System.Drawing" '
        'mimetype="application/x-microsoft.net.object.bytearray.base64">\n'
        f"    <value>{base64.b64encode(bytes(range(256)) * 3).decode()}</value>\n  </data>\n",
        "</root>\n",
    ),
    "strings": Layout("", '"settings.devices.item_@n" = "@text";\n\n', f"/* {_NOTE} */\n"),
    "xcstrings": _string_catalogue(),
    "android": Layout(
        f"{_XML}<resources>\n",
        '    <string name="settings_item_@n">@marked</string>\n',
        f'    <!-- {_NOTE} -->\n    <string name="link_@n" translatable="false">{_LINK}</string>\n',
        "</resources>\n",
        marks=("<b>", "</b>"),
    ),
    "xlf": Layout(
        f'{_XML}<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n<file '
        'original="app" datatype="plaintext" source-language="en" target-language="de"><body>\n',
        f'<trans-unit id="u@n">\n  <source>@marked</source>\n  <note>{_NOTE}</note>\n'
        "</trans-unit>\n",
        f'<trans-unit id="u@n" approved="yes">\n  <source>{_DONE[0]}</source>\n'
        f'  <target state="final">{_DONE[1]}</target>\n  <note>{_NOTE}</note>\n</trans-unit>\n',
        "</body></file>\n</xliff>\n",
        marks=('<g id="1">', "</g>"),
    ),
    "jsonl": _dataset("", '{{"id": {}, "text": "{}", "score": 0.5, "thumbnail": "{}"}}\n'),
    "csv": _dataset("id,text,score,thumbnail\r\n", "{},{},0.5,{}\r\n"),
    "tsv": _dataset("id\ttext\tscore\tthumbnail\n", "{}\t{}\t0.5\t{}\n"),
}
