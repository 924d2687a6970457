"""`ct2serve toolchain`: the cached packages that conversion needs."""

import argparse

from ct2serve.bundle.runtimes import RUNTIME_CHOICES
from ct2serve.converters.published import downloads
from ct2serve.converters.tools import toolchain


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    prepare = actions.add_parser("prepare", help="fetch now, for a host that will be offline")
    prepare.add_argument(
        "--runtime",
        action="append",
        default=[],
        metavar="R",
        help=f"also this CTranslate2: {RUNTIME_CHOICES}; may be repeated",
    )
    prepare.add_argument(
        "--opennmt", action="store_true", help="also OpenNMT-py, which only `convert --check` needs"
    )
    prepare.add_argument(
        "--eole", action="store_true", help="also Eole, which only `convert --check` needs"
    )
    prepare.set_defaults(action=_prepare)
    actions.add_parser("show", help="list what is cached").set_defaults(action=_show)
    clean = actions.add_parser("clean", help="delete the toolchains; they are fetched when needed")
    clean.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="ID",
        help="delete this download from Hugging Face instead; may be repeated",
    )
    clean.set_defaults(action=_clean)


def run(arguments: argparse.Namespace) -> int:
    arguments.action(arguments)
    return 0


def _prepare(arguments: argparse.Namespace) -> None:
    versions = [toolchain.wanted_version(name) for name in arguments.runtime]
    toolchain.require_convert_extra()
    print(f"fairseq: {toolchain.prepare_fairseq()}")
    if arguments.opennmt:
        print(f"OpenNMT-py: {toolchain.prepare_opennmt()}")
    if arguments.eole:
        print(f"Eole: {toolchain.prepare_eole()}")
    for version in versions:
        print(f"CTranslate2 {version}: {toolchain.prepare_runtime(version).folder or 'installed'}")


def _show(_: argparse.Namespace) -> None:
    print(f"Cache: {toolchain.cache_folder()}  (set CT2SERVE_CACHE to move it)")
    for folder, size in toolchain.cached().items():
        print(f"{size / 1e6:8.0f} MB  {folder.name}")
    print(f"Downloads: {downloads.cache_folder()}  (set HF_HOME to move them)")
    for model, size in downloads.cached().items():
        print(f"{size / 1e6:8.0f} MB  {model}")


def _clean(arguments: argparse.Namespace) -> None:
    if arguments.model:  # other programs use the same cache, so only named downloads go
        freed = sum(map(downloads.forget, arguments.model))
        print(f"Freed {freed / 1e6:.0f} MB in {downloads.cache_folder()}.")
        return
    print(f"Freed {toolchain.clean() / 1e6:.0f} MB in {toolchain.cache_folder()}.")
