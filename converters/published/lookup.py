"""What Hugging Face says about a model, asked by the model's name and before any download."""

import re
import time
from dataclasses import dataclass

from ct2serve.bundle.errors import EnvironmentFault, UserError
from ct2serve.bundle.weights import WEIGHTS_FILE
from ct2serve.converters.published import downloads
from ct2serve.converters.published.tokens import token_fault

_TIMEOUT_SECONDS = 30
_PAUSES = (1, 2, 4)  # seconds before each further try
_MOST_FAILURES = 3  # failures in a row, after which Hugging Face is assumed to be down
_NON_COMMERCIAL = re.compile(r"\bnc\b|non-?commercial", re.IGNORECASE)


@dataclass(frozen=True)
class PublishedModel:
    """A model that can be downloaded."""

    id: str
    revision: str  # the commit that its main branch is at
    licence: str | None
    size: int  # of the download, in bytes
    languages: tuple[str, ...] = ()  # as its card lists them; the card may list none
    ready_made: bool = False  # its weights are in CTranslate2's format, and are only copied

    @property
    def non_commercial(self) -> bool:
        return bool(_NON_COMMERCIAL.search(self.licence or ""))


@dataclass(frozen=True)
class WithheldModel:
    """A model that exists but cannot be used: it is gated, or has no weights that we convert."""

    id: str
    reason: str


class ModelLookup:
    """Asks Hugging Face about each model once, and stops asking if it cannot be reached."""

    def __init__(self) -> None:
        self._answers: dict[str, PublishedModel | WithheldModel | None] = {}
        self._failures: list[UserError] = []  # since the last answer

    def look_up(self, model_id: str) -> PublishedModel | WithheldModel | None:
        """None if there is no such model.

        A failed request raises an error, so that it is never mistaken for a model that does not
        exist.
        """
        if model_id not in self._answers:
            if len(self._failures) >= _MOST_FAILURES:
                raise self._failures[-1]
            try:
                self._answers[model_id] = self._ask_with_retries(model_id)
            except UserError as error:
                self._failures.append(error)
                raise
            self._failures.clear()
        return self._answers[model_id]

    def _ask_with_retries(self, model_id: str) -> PublishedModel | WithheldModel | None:
        from huggingface_hub.errors import (
            GatedRepoError,
            HFValidationError,
            OfflineModeIsEnabled,
            RepositoryNotFoundError,
        )

        pauses = list(_PAUSES)
        while True:
            try:
                return _ask(model_id)
            except HFValidationError:
                raise UserError(f"{model_id!r} is no model's id. Expected OWNER/NAME.") from None
            except OfflineModeIsEnabled:
                raise UserError("Hugging Face cannot be asked, as HF_HUB_OFFLINE is set.") from None
            except Exception as error:  # the client lets its HTTP library's errors through
                if fault := token_fault(error):
                    raise EnvironmentFault(fault) from None
                if isinstance(error, GatedRepoError):
                    reason = "it is gated; accept its terms, and set HF_TOKEN"
                    return WithheldModel(model_id, reason)
                status = getattr(getattr(error, "response", None), "status_code", None)
                if status == 404 or isinstance(error, RepositoryNotFoundError):
                    return None
                if status == 403:
                    return WithheldModel(model_id, "the hub, or a proxy before it, answered 403")
                if not pauses or status == 401:
                    raise EnvironmentFault(_explain(model_id, status, error)) from None
            time.sleep(pauses.pop(0))


def _ask(model_id: str) -> PublishedModel | WithheldModel:
    from huggingface_hub import HfApi, ModelCardData, RepoFile

    api = HfApi()
    info = api.model_info(model_id, revision="main", timeout=_TIMEOUT_SECONDS)
    if info.gated:  # its description is public, even to those who may not download it
        api.auth_check(model_id)
    files = api.list_repo_tree(model_id, revision=info.sha)
    sizes = {file.path: file.size for file in files if isinstance(file, RepoFile)}
    if not downloads.weights_among(sizes) or not info.sha:
        return WithheldModel(model_id, "it holds no weights that ct2serve converts")
    card = info.card_data or ModelCardData()
    tagged = [tag.partition(":")[2] for tag in info.tags or () if tag.startswith("license:")]
    licences = _strings(card.get("license_name") or card.get("license") or tagged)
    return PublishedModel(
        model_id,
        info.sha,
        ", ".join(licences) or None,
        downloads.download_size(sizes),
        _strings(card.get("language")),
        downloads.weights_among(sizes) == [WEIGHTS_FILE],
    )


def _strings(value: object) -> tuple[str, ...]:
    """A card's field holds one value or a list. YAML reads Norwegian's code, `no`, as false."""
    values = value if isinstance(value, list) else [value] if value else []
    return tuple("no" if each is False else str(each) for each in values)


def _explain(model_id: str, status: int | None, error: Exception) -> str:
    reason = f"it answered {status}" if status else str(error).strip().partition("\n")[0]
    advice = {
        401: "Set HF_TOKEN.",
        429: "Wait a few minutes, or set HF_TOKEN.",
    }.get(status or 0, "Check the network, and run the command again.")
    return f"Hugging Face could not be asked about {model_id} ({reason}). {advice}"
