"""Downloading a model from Hugging Face, with its own client and into that client's cache."""

import fnmatch
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ct2serve.bundle.errors import EnvironmentFault, UserError
from ct2serve.converters.disk import require_space, size_text
from ct2serve.converters.progress import say
from ct2serve.converters.published.tokens import token_fault

# The formats of weights, in order of preference. Only one of them is downloaded.
WEIGHTS = (
    "model.safetensors", "model-*-of-*.safetensors", "pytorch_model.bin",
    "pytorch_model-*-of-*.bin",
)  # fmt: skip
_OTHER_WEIGHTS = ("model.bin", "model.[0-9][0-9].safetensors")  # CTranslate2's and Eole's
_CARD = ("README.md", "metadata.json")
_DESCRIPTION = (
    "*config.json", "*vocab.json", "*.index.json", "tokenizer.json", "added_tokens.json",
    "special_tokens_map.json", "*.model", "*.spm", "*_vocabulary.json", "*_vocabulary.txt",
    "vmap.txt", "*codes", "modules.json", "eole-config.yaml",
)  # fmt: skip

_ADVICE = {
    401: "Check the spelling; a private or gated model needs HF_TOKEN.",
    403: "Check the spelling; a private or gated model needs HF_TOKEN.",
    404: "Check the spelling, and --revision if you gave one.",
    429: "The hub is limiting this address. Wait a few minutes, or set HF_TOKEN.",
}


def cache_folder() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def with_id_for_path(text: str, model_id: str) -> str:
    """`text`, with the model's id in place of the long path of its folder in the cache."""
    folder = cache_folder() / f"models--{model_id.replace('/', '--')}" / "snapshots"
    return re.sub(rf"{re.escape(str(folder))}/\w+", model_id, text)


def cached() -> dict[str, int]:
    """Each model in the cache, whoever fetched it, and its size in bytes."""
    from huggingface_hub import scan_cache_dir

    repos = scan_cache_dir().repos if cache_folder().is_dir() else ()
    return dict(sorted((r.repo_id, r.size_on_disk) for r in repos if r.repo_type == "model"))


def forget(model_id: str) -> int:
    """Delete one model from the cache, and say how many bytes that freed."""
    from huggingface_hub import scan_cache_dir

    if model_id not in cached():
        raise UserError(f"{model_id} is not in {cache_folder()}. See `ct2serve toolchain show`.")
    cache = scan_cache_dir()
    repo = next(r for r in cache.repos if (r.repo_type, r.repo_id) == ("model", model_id))
    cache.delete_revisions(*(revision.commit_hash for revision in repo.revisions)).execute()
    return repo.size_on_disk


def download_description(model_id: str, revision: str | None) -> Path:
    """Download everything but the weights, which is enough to tell whether a model is supported.

    Returns the folder, whose name is the commit.
    """
    return _download(model_id, revision, _DESCRIPTION)


def download_encoder_description(model_id: str, snapshot: Path, subfolder: str) -> None:
    """Download what a sentence encoder's transformer needs, other than its weights."""
    names = listing(model_id, snapshot, subfolder)
    needed = {
        name for pattern in (*_DESCRIPTION, "vocab.txt") for name in fnmatch.filter(names, pattern)
    }
    if missing := sorted(name for name in needed if not (snapshot / subfolder / name).exists()):
        _download(model_id, snapshot.name, missing, subfolder)


def download_card(model_id: str, snapshot: Path) -> None:
    """Download the files in which a model names its languages."""
    names = [n for n in _CARD if n in listing(model_id, snapshot) and not (snapshot / n).exists()]
    try:
        if names:
            _download(model_id, snapshot.name, names)
    except UserError:
        if "README.md" in names:
            raise
        # A model that is in the cache must still convert offline.
        say(f"Warning: {names[0]} could not be fetched, so fewer languages may be offered.")


def _formats(names: Iterable[str]) -> list[list[str]]:
    """The files of each format of the weights, the preferred one first."""
    names = sorted(names)
    own = [found for pattern in WEIGHTS if (found := fnmatch.filter(names, pattern))]
    return (
        own
        or [found for pattern in _OTHER_WEIGHTS if (found := fnmatch.filter(names, pattern))][:1]
    )


def weights_among(names: Iterable[str]) -> list[str]:
    """Which of a repository's files are the weights that would be fetched."""
    return next(iter(_formats(names)), [])


def download_size(sizes: Mapping[str, int]) -> int:
    """The bytes that a conversion fetches from a repository with files of these sizes."""
    names = [name for name in sizes if "/" not in name]
    others = {name for pattern in _DESCRIPTION + _CARD for name in fnmatch.filter(names, pattern)}
    return sum(sizes[name] for name in others.union(weights_among(names)))


def download_weights(model_id: str, snapshot: Path, subfolder: str = "") -> None:
    """Download the weights in one format, unless the cache already holds any format completely."""
    sizes = listing(model_id, snapshot, subfolder)
    folder = snapshot / subfolder
    missing = [[n for n in names if not (folder / n).exists()] for names in _formats(sizes)]
    if missing and all(missing):
        size = sum(sizes[name] for name in missing[0])
        require_space(
            cache_folder(), size, f"Downloading {model_id}", "set HF_HOME to another disk"
        )
        say(f"Downloading {', '.join(missing[0])} ({size_text(size)})...")
        _download(model_id, snapshot.name, missing[0], subfolder)


def listing(model_id: str, snapshot: Path, subfolder: str = "") -> dict[str, int]:
    """The size of each file in one folder of the repository, whether it was fetched or not."""
    from huggingface_hub import get_cached_repo_tree
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    try:
        files = get_cached_repo_tree(model_id, revision=snapshot.name)
    except CachedRepoTreeNotFoundError:  # offline, in a cache that an older client filled
        return {}
    paths = {Path(file.path): file.size for file in files}
    return {path.name: size for path, size in paths.items() if path.parent == Path(subfolder)}


def _download(
    model_id: str, revision: str | None, patterns: Sequence[str], subfolder: str = ""
) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not sys.stderr.isatty():
        disable_progress_bars()

    prefix = f"{subfolder}/" if subfolder else ""

    def snapshot() -> Path:
        return Path(
            snapshot_download(
                model_id,
                revision=revision,
                allow_patterns=[prefix + pattern for pattern in patterns],
                ignore_patterns=f"{prefix}*/*",
            )
        )

    try:
        try:
            return snapshot()
        except FileNotFoundError:
            # The client asks only once for a model's listing, but retries a file until the hub
            # answers. So let it wait for one file, then ask again.
            hf_hub_download(model_id, "config.json", revision=revision)
            return snapshot()
    except Exception as error:  # the client lets its HTTP library's errors through
        raise EnvironmentFault(_explain(model_id, error)) from None


def _explain(model_id: str, error: BaseException) -> str:
    if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
        return (
            f"{model_id} could not be saved in {cache_folder()}: {error.strerror}. "
            "Set HF_HOME to a writable folder with room for it."
        )
    if fault := token_fault(error):
        return f"{model_id} could not be downloaded. {fault}"
    while error.__cause__ and not hasattr(error, "response"):
        error = error.__cause__
    status = getattr(getattr(error, "response", None), "status_code", None)
    reason = f"it answered {status}" if status else str(error).strip().split("\n")[0]
    advice = _ADVICE.get(status or 0, "Check the network, and run the command again.")
    return (
        f"{model_id} is not a path on this machine, and Hugging Face did not supply it "
        f"({reason}). {advice}"
    )
