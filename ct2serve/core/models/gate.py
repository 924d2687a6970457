"""Whether a model may load on this host, and if not, why and how to fix that. No I/O."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from packaging.version import Version

from ct2serve.bundle.convert_options import convert_command
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.match import ENCODER_SPEC, USUAL_CHECKER
from ct2serve.bundle.runtimes import NAMED_RUNTIMES, is_newer, newest_format, parse_runtime
from ct2serve.bundle.stamp import Stamp
from ct2serve.core.config.schema import CheckerConfig, ModelConfig
from ct2serve.core.engine.advice import (
    gpu_obstacles,
    runtime_suits,
    slowness_warnings,
    suited_runtime,
)
from ct2serve.core.engine.host import Gpu, Host
from ct2serve.core.engine.placement import wanted_gpus
from ct2serve.core.engine.runtime import CHECKER_ON_GPU_SINCE, unsupported
from ct2serve.core.models.folder import Folder

_TRANSLATORS = ("TransformerSpec", "TransformerBase", "TransformerBig")
_THEN_RELOAD = (
    "If the server is running, reload it afterwards: send it SIGHUP, or POST /admin/reload."
)
_NO_SHORTLIST = (
    "Its shortlist is not used on a GPU. Its output layer has no bias, and CTranslate2 would then "
    "give wrong scores to some of the list's tokens."
)


class Finding(NamedTuple):
    """One reason to refuse a model."""

    code: str  # a metric's label
    message: str


@dataclass(frozen=True)
class Verdict:
    """The gate's decision on one model: why it is refused, or else where it runs."""

    findings: tuple[Finding, ...] = ()  # any one refuses the model
    cure: str | None = None
    warnings: tuple[str, ...] = ()
    gpus: tuple[Gpu, ...] = ()
    device_reason: str | None = None  # why `auto` chose the CPU

    @property
    def reason(self) -> str | None:
        sentences = [finding.message for finding in self.findings]
        return " ".join([*sentences, self.cure] if self.cure else sentences) or None


def judge(config: ModelConfig, folder: Folder, host: Host) -> Verdict:
    if problem := unsupported(host.runtime):
        return Verdict((Finding("runtime", problem),))
    assert host.runtime
    if message := _wrong_kind(config, folder):
        return Verdict((Finding("kind", message),))
    findings = list(_too_new(config, folder, host.runtime))
    findings += [Finding("stamp", message) for message in folder.unreadable]
    findings += [Finding("files", message) for message in folder.damage]
    findings += [Finding("files", m) for since, m in folder.misread_before if host.runtime < since]
    if not folder.exists:
        findings.append(Finding("missing", f"There is no model in {folder.path}."))
    if folder.mismatch:
        findings.append(Finding("entry", folder.mismatch))
    cure = _cure(config, folder, host.runtime, {f.code for f in findings}) if findings else None
    findings += [Finding("config", message) for message in folder.misconfigured]

    wanted = wanted_gpus(config.device, host)
    obstacles = [] if config.device == "cpu" else gpu_obstacles(config.device, host)
    if config.device != "cpu" and (old := _driver_too_old(config, folder, host)):
        obstacles.append(old)
    if wanted and folder.is_checker and host.runtime < CHECKER_ON_GPU_SINCE:
        obstacles.append(
            f"A checker needs CTranslate2 {CHECKER_ON_GPU_SINCE} or later to use a GPU, and this "
            f"server runs {host.runtime}. Give it `device: cpu`; the models can stay on the GPU."
        )
    if config.device != "auto":
        findings += [Finding("cuda", message) for message in obstacles]
        # If the host needs an older runtime, the model may have to be converted for that too.
        better = _runtime_for(host, wanted) if obstacles else None
        if better and _needs_conversion(config, folder, host, better):
            cure = _cure(config, folder, better, {"cuda"})
    gpus = () if obstacles else wanted
    warnings = [*_warnings(config, folder, host.runtime), *slowness_warnings(gpus, host)]
    has_list = folder.stamp and folder.stamp.shortlist
    if gpus and config.shortlist and has_list and not folder.shortlist_works_on_gpu:
        warnings.append(_NO_SHORTLIST)
    return Verdict(
        findings=tuple(findings),
        cure=cure,
        warnings=tuple(warnings),
        gpus=gpus,
        device_reason=" ".join(obstacles) if obstacles and config.device == "auto" else None,
    )


def image_refusal(config: ModelConfig, folder: Folder, image: str) -> str | None:
    """Why the model is too new for this image, and how to cure that. None if it is not."""
    release, stamp = NAMED_RUNTIMES[image], folder.stamp
    findings = list(_too_new(config, folder, release, f"the {image} image"))
    if not findings:
        return None
    if not (stamp and stamp.converter and stamp.source):  # its weights were only copied
        cure = f"Convert the original checkpoint with `--runtime {image}`."
    elif config.convert:
        cure = f"With `runtime: {image}` in its `convert:` entry, `convert --config` makes it anew."
    else:
        flags = stamp.source.flags | {"runtime": image}
        command = convert_command(stamp.source.location, flags, folder.path)
        cure = f"Convert it again with `{command} --force`."
    return Verdict(tuple(findings), _incurable(stamp, release.base_version) or cure).reason


def _wrong_kind(config: ModelConfig, folder: Folder) -> str | None:
    """Why the folder cannot do its entry's job, if it holds a model of another kind."""
    spec = folder.header and folder.header.spec
    if not spec or folder.unreadable or folder.mismatch:
        return None
    if isinstance(config, CheckerConfig):
        if spec == ENCODER_SPEC and folder.is_checker:
            return None
        return (
            f"{folder.path} is not a checker's bundle. Make one from a sentence encoder, with "
            f"`ct2serve convert {USUAL_CHECKER} --output DIR`."
        )
    if folder.is_checker:
        return "It is a checker, which translates nothing. Give it as `checker:` or `--checker`."
    return None if spec in _TRANSLATORS else f"It is a {spec!r:.60}, which is no translation model."


def _too_new(
    config: ModelConfig, folder: Folder, runtime: Version, server: str = "this server"
) -> Iterator[Finding]:
    written_by = folder.stamp.converter_version if folder.stamp else None
    if is_newer(written_by, runtime) and not config.allow_newer_converter:
        yield Finding(
            "converter_version",
            f"It was converted with CTranslate2 {written_by}, and {server} runs {runtime}.",
        )
    elif (
        folder.stamp and folder.is_checker and Version(folder.stamp.oldest_runtime or "0") > runtime
    ):
        yield Finding("converter_version", f"CTranslate2 {runtime} cannot run a checker.")
    if not (header := folder.header):
        return
    binary, revision = newest_format(runtime)
    if header.binary_version > binary:
        yield Finding(
            "header",
            f"Its model.bin has binary version {header.binary_version}, and CTranslate2 {runtime} "
            f"reads up to {binary}.",
        )
    elif header.spec in _TRANSLATORS and header.revision > revision:
        yield Finding(
            "header",
            f"Its model.bin has spec revision {header.revision}, and CTranslate2 {runtime} reads "
            f"up to {revision}.",
        )


def _driver_too_old(config: ModelConfig, folder: Folder, host: Host) -> str | None:
    required = folder.stamp and folder.stamp.required_cuda
    if not required or not host.driver_cuda or config.allow_newer_converter:
        return None
    if host.driver_cuda >= Version(required):
        return None
    return f"The model requires CUDA {required}, and the driver offers {host.driver_cuda}."


def _runtime_for(host: Host, gpus: tuple[Gpu, ...]) -> Version | None:
    """The installed runtime, if it suits the driver and the cards, or else one that does."""
    if runtime_suits(host, gpus):
        return host.runtime
    name = suited_runtime(host, gpus)
    return NAMED_RUNTIMES[name] if name else None


def _needs_conversion(config: ModelConfig, folder: Folder, host: Host, runtime: Version) -> bool:
    too_new = runtime != host.runtime and any(_too_new(config, folder, runtime))
    return too_new or bool(_driver_too_old(config, folder, host))


def _cure(config: ModelConfig, folder: Folder, runtime: Version, codes: set[str]) -> str | None:
    """What to do so that `runtime` can load the model, whose findings have these `codes`."""
    if codes == {"files"} and not folder.stamp and not config.convert:
        return _THEN_RELOAD  # each fault of a plain folder says how to mend it
    # After a change of the entry, the stamp describes a model that is no longer wanted.
    stamp = None if folder.mismatch else folder.stamp
    release = min(runtime, _entry_runtime(config) or runtime).base_version
    if message := _incurable(stamp, release):
        return message
    if stamp and stamp.converter and stamp.source:
        source, flags = stamp.source.location, stamp.source.flags
    elif config.convert:
        source, flags = config.convert.source, config.convert.flags()
    else:
        source, flags = "CHECKPOINT", {}
    command = convert_command(source, flags | {"runtime": release}, folder.path)
    if not folder.exists:
        check = "Make it" if config.convert else "Check its `path`, or make it"
        return f"{check} with `{command}`. {_THEN_RELOAD}"
    lead = "Copy the folder again, or convert" if codes == {"files"} else "Convert"
    other = ""
    if "stamp" in codes:
        other = ", or upgrade ct2serve if a newer one wrote the stamp"
    elif codes & {"converter_version", "header"}:
        other = ", or upgrade CTranslate2"
    return f"{lead} it again with `{command} --force`{other}. {_THEN_RELOAD}"


def _incurable(stamp: Stamp | None, release: str) -> str | None:
    if stamp and stamp.oldest_runtime and Version(stamp.oldest_runtime) > Version(release):
        return (
            f"Converting it again will not help: CTranslate2 {release} cannot run this kind of "
            f"model, which needs {stamp.oldest_runtime} or later. Serve it with a later one, on "
            "the CPU if the driver is too old for that."
        )
    return None


def _entry_runtime(config: ModelConfig) -> Version | None:
    """The runtime that the model's `convert:` entry names, if it is a valid one."""
    try:
        name = config.convert and config.convert.runtime
        return parse_runtime(name) if name else None
    except UserError:
        return None


def _warnings(config: ModelConfig, folder: Folder, runtime: Version) -> Iterator[str]:
    if folder.stamp and folder.stamp.converter_version:
        if is_newer(folder.stamp.converter_version, runtime) and config.allow_newer_converter:
            yield (
                f"It was converted with CTranslate2 {folder.stamp.converter_version}, which is "
                f"newer than this server's {runtime}. Check its output."
            )
    elif folder.header and not folder.unreadable:
        yield (
            "No stamp says which CTranslate2 converted it. If that was newer than "
            f"{runtime}, its output may be wrong."
        )
