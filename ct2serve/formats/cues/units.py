"""The units of a file's cues, and the way to write their translations."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from ct2serve.formats.cues import marks, repeats, speeches, spreading
from ct2serve.formats.cues.rows import Cue, Syntax
from ct2serve.formats.cues.speeches import Speech
from ct2serve.formats.document import FileOptions, TextCount
from ct2serve.formats.edits import Edits
from ct2serve.text import stopping
from ct2serve.text.ranges import Edit, edited
from ct2serve.text.scripts import LETTER
from ct2serve.text.unit import Content, Unit


def add_cues(edits: Edits, cues: Iterable[Cue], syntax: Syntax, options: FileOptions) -> None:
    """Add a unit for each text of the cues, which come in the order in which they are shown."""
    runs = sorted(_runs(cues, TextCount(options)), key=lambda run: run[0].rows[0].start)
    if not runs:
        return
    language = options.source or "en"
    texts = [(run, spreading.sentences(run, language)) for run in stopping.stoppable(runs)]
    units = (
        Unit(each.words.content(), "text", _location(edits, run[each.first], run[each.last]))
        for run, sentences in texts
        for each in sentences
    )
    start = min(place.rows[0].start for run in runs for each in run for place in each.places)

    def changes(translations: Iterator[Content]) -> Iterator[Edit]:
        for run, sentences in stopping.stoppable(texts):
            own = list(itertools.islice(translations, len(sentences)))
            for speech, words in spreading.spread(run, sentences, own):
                yield from marks.rewritten(speech, words, syntax.escape)

    # The places of one sentence may lie all over the file, so all cues are one edit.
    def write(*translations: Content) -> str:
        return edited(edits.text, sorted(changes(iter(translations))))[start:]

    edits.fill(start, len(edits.text), units, write)


def _runs(cues: Iterable[Cue], certain: TextCount) -> Iterator[Sequence[Speech]]:
    pair_count = 0
    for track in repeats.showings(cues, certain):
        spoken: list[Speech] = []
        for showing in itertools.chain.from_iterable(map(speeches.by_speaker, track)):
            stopping.check()
            spoken.append(Speech(showing, pair_count))
            pair_count += spoken[-1].pair_count
        for run in speeches.runs(spoken):
            if any(LETTER.search(speech.text) for speech in run):
                yield run


def _location(edits: Edits, first: Speech, last: Speech) -> str:
    names = [first.showing.cue.name, last.showing.cue.name]
    if not all(name.isdecimal() and len(name) < 10 for name in names):
        return f"line {edits.line(first.rows[0].start)}"
    return f"cue {names[0]}" if names[0] == names[1] else f"cues {names[0]} to {names[1]}"
