"""What a translator was made from, which is all of it that travels to another process."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.identity import bundle_id
from ct2serve.core.config.schema import CheckerConfig, Config, ServerConfig
from ct2serve.core.local import is_config_file, read_local_config
from ct2serve.core.models.folder import examine

_CACHE_SIZE = ServerConfig.model_fields["cache_size"].default


@dataclass(frozen=True)
class Arguments:
    """Every path in it is absolute, and equal arguments have equal pickles."""

    path: str
    checker: str | None
    settings: str  # as JSON, with its keys sorted

    @classmethod
    def checked(
        cls, path: Path, checker: Path | None, settings: Mapping[str, Any]
    ) -> tuple[Self, Config]:
        """The arguments and their config. It raises what is wrong with them."""
        path, checker = _absolute(path), checker and _absolute(checker)
        config = read_local_config(path, settings, _CACHE_SIZE, checker)
        # A setting may name a file, such as a tokenizer's, which the config has made absolute.
        model = next(iter(config.models.values()))
        located = model.model_dump(
            mode="json", include=set(settings), exclude_unset=True, by_alias=True
        )
        as_json = json.dumps({**settings, **located}, sort_keys=True, default=str)
        return cls(str(path), str(checker) if checker else None, as_json), config

    def config(self) -> Config:
        checker = Path(self.checker) if self.checker else None
        return read_local_config(Path(self.path), json.loads(self.settings), _CACHE_SIZE, checker)

    def fingerprint(self) -> str:
        """A hash that changes when a file does that decides a translation. It reads no weights."""
        try:
            facts = list(self._facts_of_files())
        except (UserError, OSError):  # a process that only passes it on may not see the files
            facts = []
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def _facts_of_files(self) -> Iterator[object]:
        path = Path(self.path)
        config = read_local_config(path, json.loads(self.settings))
        if is_config_file(path):
            yield path.read_bytes()
        yield from (each.file.read_bytes() for each in config.glossaries.values() if each.file)
        for status in (file.stat() for file in config.memory_files):  # too large to read for this
            yield status.st_size, status.st_mtime_ns
        entries = list(config.entries.values())
        entries += [CheckerConfig(path=Path(self.checker))] if self.checker else []
        for folder in map(examine, entries):
            yield bundle_id(folder.stamp)
            yield [(name, size, changed) for name, _, size, changed in folder.fingerprint]


def _absolute(path: Path) -> Path:
    return path.expanduser().absolute()
