"""Whether a request is within the configured limits."""

from collections.abc import Mapping, Sequence

from ct2serve.bundle.errors import BadRequest, TooLarge
from ct2serve.core.config.schema import Limits
from ct2serve.core.options import Options
from ct2serve.text.protect.glossary import Glossary


def check_options(options: Options, limits: Limits) -> None:
    if options.beam_size is not None and not 1 <= options.beam_size <= limits.max_beam_size:
        raise BadRequest("invalid_option", f"beam_size goes from 1 to {limits.max_beam_size}.")
    if not 0 <= options.alternatives <= limits.max_alternatives:
        message = f"alternatives goes from 0 to {limits.max_alternatives}."
        raise BadRequest("invalid_option", message)
    if options.raw and (options.glossary or options.format != "text"):
        message = "raw gives the model's own output, so it takes no glossary and no markup."
        raise BadRequest("invalid_option", message)
    if isinstance(terms := options.glossary, Mapping) and len(terms) > limits.max_glossary_terms:
        raise _past("too_many_terms", len(terms), "glossary terms", limits.max_glossary_terms)


def check_size(texts: Sequence[str], options: Options, limits: Limits) -> None:
    if len(texts) > limits.max_texts:
        raise _past("too_many_texts", len(texts), "texts", limits.max_texts)
    if (characters := sum(map(len, texts))) > limits.max_characters:
        raise _past("too_many_characters", characters, "characters", limits.max_characters)
    if (characters := characters + glossary_size(options)) > limits.max_characters:
        what = "characters with its glossary"
        raise _past("too_many_characters", characters, what, limits.max_characters)


def glossary_size(options: Options) -> int:
    """The characters of a glossary that came with the request."""
    if options.glossary and isinstance(options.glossary, Mapping):
        return sum(len(term) + len(other) for term, other in options.glossary.items())
    return 0


def may_outgrow(texts: Sequence[str], options: Options, limits: Limits) -> bool:
    """A quick test that spares most requests `check_growth`."""
    if not isinstance(options.glossary, Glossary):
        return False
    most = sum(map(len, texts)) * options.glossary.growth * (1 + options.alternatives)
    return most > limits.max_reply_characters


def check_growth(texts: Sequence[str], options: Options, limits: Limits) -> None:
    """A model's output is bounded by its input, but a glossary can turn a letter into a page."""
    assert isinstance(options.glossary, Glossary)
    written, limit = 0, limits.max_reply_characters
    for match in (match for text in texts for match in options.glossary.find(text)):
        if (written := written + len(match.translation) * (1 + options.alternatives)) > limit:
            raise TooLarge(
                "reply_too_large",
                f"The glossary's translations would make the reply longer than the limit of "
                f"{limit:,} characters. Send less text at once.",
            )


def _past(code: str, count: int, what: str, limit: int) -> TooLarge:
    return TooLarge(code, f"The request has {count:,} {what}, and the limit is {limit:,}.")
