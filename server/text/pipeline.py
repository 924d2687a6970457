"""A text in, its translation out."""

from ct2serve.server.text.scripts import LETTER
from ct2serve.server.text.task import Task, Translated
from ct2serve.server.work import Steps, Translate


def translate(text: str, task: Task) -> Steps[Translated]:
    if not LETTER.search(text):
        return Translated(text)
    codec = task.codec
    source = tuple(codec.frame(codec.pieces(text)))
    limit = min(2 * len(source) + 16, task.max_target_tokens)
    (answer,) = yield [Translate(source, codec.target_prefix, limit, task.decoding)]
    return Translated(codec.decode(answer[0].tokens[codec.echoed_prefix :]))
