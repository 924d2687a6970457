"""A file that a client sent, and the options that are stored with it."""

import io
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import BinaryIO

from pydantic import BaseModel, ConfigDict

from ct2serve.bundle.errors import BadRequest
from ct2serve.core.fields import FileFields
from ct2serve.core.options import Options
from ct2serve.formats import suffix_of
from ct2serve.server.glossaries import Glossaries, pair


@dataclass(frozen=True)
class Upload:
    name: str
    content: BinaryIO

    @property
    def suffix(self) -> str:
        return suffix_of(PurePosixPath(self.name))


class JobOptions(BaseModel):
    """A document's options as they are stored, so that another replica can take it over."""

    model_config = ConfigDict(defer_build=True)

    source_lang: str | None = None
    target_lang: str | None = None
    glossary_id: str | None = None  # this and the next name stored glossaries
    glossary_ids: tuple[str, ...] = ()
    fields: FileFields | None = None  # our own API's, in place of all the above

    async def deepl_options(self, glossaries: Glossaries, owner: str) -> Options:
        """The options of a job that has no `fields`."""
        options = Options(
            source=self.source_lang or "auto", target=self.target_lang, allow_same_language=True
        )
        if self.glossary_id and self.glossary_ids:
            raise BadRequest("invalid_option", "Send 'glossary_id' or 'glossary_ids', not both.")
        if not (ids := (self.glossary_id,) if self.glossary_id else self.glossary_ids):
            return options
        if not self.source_lang or not self.target_lang:
            raise BadRequest("invalid_option", "A glossary needs 'source_lang'.")
        languages = pair(self.source_lang, self.target_lang)
        return replace(options, glossary=await glossaries.for_translation(owner, ids, languages))


def size_of(file: BinaryIO) -> int:
    """This also rewinds the file."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return size
