"""The steps of every conversion: plan, write the weights, stamp, test, and move into place."""

from dataclasses import replace
from pathlib import Path

from packaging.version import Version

from ct2serve.bundle.convert_options import ConvertOptions, flag
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import sha256
from ct2serve.bundle.model_files import listed
from ct2serve.bundle.recipe import Recipe
from ct2serve.bundle.runtimes import required_cuda
from ct2serve.bundle.stamp import FORMAT_VERSION, Source, Stamp, file_records
from ct2serve.bundle.weights import read_header
from ct2serve.converters import staging
from ct2serve.converters.checks.encoder import measure_scale
from ct2serve.converters.checks.full_check import Check, check_bundle, check_checker
from ct2serve.converters.checks.trial import CheckFailed, try_bundle
from ct2serve.converters.job import RECIPE_FLAGS, ConversionPlan, Job, WrittenWeights
from ct2serve.converters.progress import chose, say
from ct2serve.converters.recipe.layouts import TARGET, Layout
from ct2serve.converters.release_notices import say_release_notices
from ct2serve.converters.sources import detection
from ct2serve.converters.tools import toolchain


def convert(
    options: ConvertOptions, output: Path, force: bool = False, check: Check | None = None
) -> Stamp:
    """Make a bundle at `output`. On any failure, what was there is left as it was."""
    try:
        return _convert(options.relative_to(Path.cwd()), output.resolve(), force, check)
    except BrokenPipeError:  # standard output was closed, so nobody would see a message
        raise
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        raise UserError(f"{where}{error.strerror or error}") from error


def _convert(options: ConvertOptions, output: Path, force: bool, check: Check | None) -> Stamp:
    paths = {name: value for name, value in options if isinstance(value, Path)}
    for name, path in paths.items():
        if not (path.is_dir() if name.endswith("_dir") else path.is_file()):
            kind = "folder" if name.endswith("_dir") else "file"
            raise UserError(f"{flag(name)}: there is no {kind} {path}.")
    # A folder's files may be links to those of the output. The output itself may lie in it.
    inside = [each for path in options.files() for each in listed(path) if not each.is_dir()]
    staging.check_output(output, force, options.files() + inside, check.file if check else None)
    version = toolchain.wanted_version(options.runtime)

    with staging.scratch_beside(output) as scratch:
        job = Job(options, version, detection.locate(options, scratch), scratch, scratch / "bundle")
        job = replace(job, sentences=check.sentences if check else ())
        plan = detection.plan_conversion(job)
        job.require_quantization()
        layout = _layout_with_flags(plan, options)
        if not plan.checker:
            check = check and check.for_languages(plan.languages)
        elif check and check.source and not check.pair_is_optional:
            raise UserError(
                "--check-pair: a sentence encoder reads all of its languages alike, so it is not "
                "checked on a pair. Pass --check, or --check FILE."
            )

        written = plan.write()
        stamp = _stamp(job, plan, written, layout.recipe(job.store_tokenizers(*plan.tokenizers)))
        try:
            stamp = _tested(job, plan, stamp, check)
        except CheckFailed as failure:
            raise CheckFailed(f"{failure} The bundle was not kept.") from None
        stamp.write(job.bundle)
        staging.publish(job.bundle, output, force)
    needs = (
        f"for CTranslate2 {stamp.converter_version} or later "
        f"(on a GPU, CUDA {stamp.required_cuda} or later)"
    )
    known = stamp.converter_version
    say(f"Wrote {output}: {stamp.quantization}, {needs if known else 'from an unknown converter'}.")
    say_release_notices(stamp, options.runtime)
    return stamp


def _tested(job: Job, plan: ConversionPlan, stamp: Stamp, check: Check | None) -> Stamp:
    """Run the new weights. That gives a checker its scale, so the finished stamp is returned."""
    if plan.checker:
        if check:
            check_checker(job, stamp, plan.checker, check)
        scale = measure_scale(job, stamp, plan.checker.sample_languages)
        return stamp.model_copy(update={"checker": scale})
    try_bundle(job, stamp)
    if check:
        ignored_flags = job.options.flags().keys() & RECIPE_FLAGS - plan.original_follows
        check_bundle(job, stamp, plan.original, check, sorted(ignored_flags))
    return stamp


def _layout_with_flags(plan: ConversionPlan, options: ConvertOptions) -> Layout:
    layout = plan.layout.with_flags(options)
    several_targets = len({target for group in plan.languages for target in group.targets}) > 1
    if several_targets and plan.layout.names(TARGET) and not layout.names(TARGET):
        raise UserError(
            "With these flags nothing tells the model which of its languages to write. Put "
            f"{TARGET} in --source-prefix or --target-prefix, or pass one --target-lang."
        )
    if not plan.checker:  # which takes none of these flags
        chose("tokens", layout, "--source-prefix, --source-suffix, --target-prefix")
    return layout


def _stamp(job: Job, plan: ConversionPlan, written: WrittenWeights, recipe: Recipe) -> Stamp:
    header = read_header(job.bundle)
    libraries = dict(written.libraries)
    written_by = libraries.pop("ctranslate2", None)  # the release that really ran the script
    return Stamp(
        format_version=FORMAT_VERSION,
        converter=plan.converter,
        converter_version=written_by,
        required_cuda=written_by and required_cuda(Version(written_by)),
        oldest_runtime=plan.oldest_runtime and str(plan.oldest_runtime),
        binary_version=header.binary_version,
        spec_revision=header.revision,
        quantization=job.options.quantization if plan.converter else header.quantization,
        float16_safe=plan.float16_safe,
        source=Source(
            location=job.options.source,
            sha256=sha256(written.weights),
            revision=job.source.name if job.from_hub else None,
            flags=job.options.flags(),
        ),
        libraries=libraries,
        files=file_records(job.bundle),
        languages=plan.languages,
        max_source_tokens=header.positions("encoder") or plan.max_tokens,
        max_target_tokens=header.positions("encoder" if plan.checker else "decoder")
        or plan.max_tokens,
        recipe=recipe.model_dump(mode="json", exclude_defaults=True),
    )
