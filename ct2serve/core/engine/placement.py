"""Where a model runs, and with which settings. There is no I/O here."""

from collections.abc import Set
from dataclasses import dataclass

from ct2serve.bundle.errors import UserError
from ct2serve.core.config.schema import Device, ModelConfig
from ct2serve.core.engine.host import Gpu, Host

_CPU_BATCH_TOKENS = 2048
# The default budget of a card, which its replicas divide, and the least that one replica gets.
# Loading a model lowers its budget to what fits.
_GPU_BATCH_TOKENS, _GPU_REPLICA_TOKENS = 16384, 2048

# The compute types to try for each device and stored type, best first. None has less precision than
# the stored weights.
_PREFERRED: dict[str, dict[str, tuple[str, ...]]] = {
    "cpu": {"int8": ("int8",), "int16": ("int16",)},
    "cuda": {
        "int8": ("int8_float16", "int8", "float16"),
        "float16": ("float16",),
        "bfloat16": ("bfloat16",),
    },
}


@dataclass(frozen=True)
class Placement:
    """The devices of one model, and how it uses them."""

    gpus: tuple[int, ...]  # none for the CPU
    replicas: int  # on each device
    threads: int  # for each replica
    max_batch_tokens: int
    capabilities: tuple[tuple[int, int], ...] = ()  # of each card

    @property
    def device(self) -> str:
        return "cuda" if self.gpus else "cpu"

    @property
    def label(self) -> str:
        return ",".join(f"cuda:{index}" for index in self.gpus) or "cpu"

    @property
    def all_replicas(self) -> int:
        """The replicas on all devices together."""
        return self.replicas * max(len(self.gpus), 1)


def place(config: ModelConfig, gpus: tuple[Gpu, ...], cpu_threads: int) -> Placement:
    if gpus:
        replicas = config.replicas or 1
        return Placement(
            tuple(gpu.index for gpu in gpus),
            replicas,
            config.threads or 1,
            config.max_batch_tokens or max(_GPU_BATCH_TOKENS // replicas, _GPU_REPLICA_TOKENS),
            tuple(gpu.capability for gpu in gpus),
        )
    # Replicas with one thread each beat one replica with all the threads.
    threads = min(config.threads or cpu_threads // (config.replicas or cpu_threads), cpu_threads)
    threads = max(threads, 1)
    replicas = config.replicas or cpu_threads // threads
    return Placement((), replicas, threads, config.max_batch_tokens or _CPU_BATCH_TOKENS)


def wanted_gpus(device: Device, host: Host) -> tuple[Gpu, ...]:
    """`auto` and `cuda` mean the first card, because the others may be someone else's."""
    if isinstance(device, tuple):
        return tuple(gpu for gpu in host.gpus if gpu.index in device)
    return {"cpu": (), "all": host.gpus}.get(device, host.gpus[:1])


def choose_compute_type(
    asked: str, stored: str, float16_safe: bool, device: str, supported: Set[str]
) -> str:
    if asked not in ("auto", "default"):
        if asked not in supported:
            raise UserError(
                f"compute_type {asked} is not available on this {device} device with this "
                f"CTranslate2. Use auto, or one of: {', '.join(sorted(supported))}."
            )
        return asked
    for name in _PREFERRED[device].get(stored.split("_")[0], ()):
        if name in supported and (float16_safe or name not in ("float16", "int8_float16")):
            return name
    return "float32"
