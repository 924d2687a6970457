"""The fixed sequence of every conversion: convert, stamp, try, publish."""

from pathlib import Path

from packaging.version import Version

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import sha256
from ct2serve.bundle.origin import ConvertOptions, flag
from ct2serve.bundle.runtimes import required_cuda
from ct2serve.bundle.stamp import FORMAT_VERSION, FileRecord, Source, Stamp
from ct2serve.bundle.weights import read_header
from ct2serve.converters import sources, staging, toolchain
from ct2serve.converters.check import Check, check_bundle
from ct2serve.converters.job import Converted, Job
from ct2serve.converters.progress import say
from ct2serve.converters.trial import try_bundle


def convert(
    options: ConvertOptions, output: Path, force: bool = False, check: Check | None = None
) -> Stamp:
    """Make a bundle at `output`. On any failure, what was there is left as it was."""
    options = options.relative_to(Path.cwd())
    output = output.resolve()
    paths = {name: value for name, value in options if isinstance(value, Path)}
    for name, path in paths.items():
        if not (path.is_dir() if name.endswith("_dir") else path.is_file()):
            kind = "folder" if name.endswith("_dir") else "file"
            raise UserError(f"{flag(name)}: there is no {kind} {path}.")
    staging.check_output(output, force, [Path(options.source), *paths.values()])
    version = toolchain.wanted_version(options.runtime)

    with staging.scratch_beside(output) as scratch:
        job = Job(options, version, sources.locate(options, scratch), scratch, scratch / "bundle")
        converted = sources.convert_source(job)
        stamp = _stamp(job, converted)
        stamp.write(job.bundle)
        try_bundle(job, stamp)
        if check:
            check_bundle(job, stamp, converted.original, check)
        staging.publish(job.bundle, output, force)
    needs = (
        f"for CTranslate2 {stamp.converter_version} or later "
        f"(on a GPU, CUDA {stamp.required_cuda} or later)"
    )
    known = stamp.converter_version
    say(f"Wrote {output}: {stamp.quantization}, {needs if known else 'from an unknown converter'}.")
    return stamp


def _stamp(job: Job, converted: Converted) -> Stamp:
    header = read_header(job.bundle)
    libraries = dict(converted.libraries)
    written_by = libraries.pop("ctranslate2", None)  # as the worker saw it, not as was asked
    return Stamp(
        format_version=FORMAT_VERSION,
        converter=converted.converter,
        converter_version=written_by,
        required_cuda=written_by and required_cuda(Version(written_by)),
        oldest_runtime=converted.oldest_runtime and str(converted.oldest_runtime),
        binary_version=header.binary_version,
        spec_revision=header.revision,
        quantization=converted.quantization or job.options.quantization,
        float16_safe=converted.float16_safe,
        source=Source(
            location=job.options.source,
            sha256=sha256(converted.weights),
            revision=job.source.name if job.from_hub else None,
            flags=job.options.flags(),
        ),
        libraries=libraries,
        files={
            path.name: FileRecord(size=path.stat().st_size, sha256=sha256(path))
            for path in sorted(job.bundle.iterdir())
        },
        languages=converted.languages,
        max_source_tokens=header.positions("encoder") or converted.max_tokens,
        max_target_tokens=header.positions("decoder") or converted.max_tokens,
        recipe=converted.recipe.model_dump(mode="json", exclude_defaults=True),
    )
