"""One definition of a request's options serves the cache, our HTTP API and Python."""

import dataclasses
import pickle

import pytest

from ct2serve.bundle.errors import TooLarge
from ct2serve.core.cache import Cache
from ct2serve.core.fields import FileFields, TextFields
from ct2serve.core.models.text_cache import TextCache
from ct2serve.core.options import Options
from ct2serve.keywords import FileKeywords, TextKeywords
from ct2serve.text.unit import Result, Unit


def another(value):
    if isinstance(value, frozenset):
        return frozenset("x")
    return not value if isinstance(value, int) else "other"


@pytest.mark.parametrize("field", dataclasses.fields(Options), ids=lambda field: field.name)
def test_no_option_is_left_out_of_the_caches_key(field):
    cache = TextCache(Cache(10, 10**6), lambda hits, misses: None)
    cache.keep(Options(), [Unit("Hello")], [Result("Hallo")])
    assert cache.look_up(Options(), ["Hello"]) == [Result("Hallo")]
    assert cache.look_up(Options(**{field.name: another(field.default)}), ["Hello"]) is None


def test_python_has_every_field_of_the_http_api_and_each_reaches_the_core():
    assert TextKeywords.__optional_keys__ == set(TextFields.model_fields) - {"text"}
    assert FileKeywords.__optional_keys__ == {
        *FileFields.model_fields,
        "update",
        "resolve",
        "state",
    }
    assert TextKeywords.__optional_keys__ <= {field.name for field in dataclasses.fields(Options)}


def test_an_error_survives_a_pool_of_processes():
    error = pickle.loads(pickle.dumps(TooLarge("too_many_texts", "Too many.", 3)))
    assert (type(error), error.code, str(error), error.retry_after) == (
        TooLarge, "too_many_texts", "Too many.", 3,
    )  # fmt: skip
