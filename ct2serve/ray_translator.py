"""The actor class for people's own pipelines on Ray Data. It does not import Ray."""

from typing import Any, TypeVar

from ct2serve.keywords import RecordKeywords, StrPath
from ct2serve.translator import Translator
from ct2serve.workflows.translate.ray_resources import given_resources

Batch = TypeVar("Batch")


class RayTranslator:
    """Translates the records of each batch, with only the CPUs and the share of a GPU that Ray gave
    its actor.

        dataset.map_batches(
            ct2serve.RayTranslator,
            fn_constructor_kwargs={"path": "/shared/en-de", "fields": ["text"]},
            batch_format="pyarrow",
            batch_size=1000,
            num_cpus=1,
        )

    `keywords` are those of `Translator.translate_records`, and those of `Translator` itself.
    """

    def __init__(self, path: StrPath, **keywords: Any) -> None:
        of_calls = RecordKeywords.__optional_keys__
        self._options = {key: value for key, value in keywords.items() if key in of_calls}
        settings = {key: value for key, value in keywords.items() if key not in of_calls}
        self._translator = Translator(path, **given_resources() | settings)

    def __call__(self, batch: Batch) -> Batch:
        return self._translator.translate_records(batch, **self._options)
