"""Failures that the user can fix. They are shown as a message, never as a traceback."""


class UserError(Exception):
    """Says what was found, what was expected and what to do."""


def install_hint(extra: str) -> str:
    """How to add an extra. The path form matters: ct2serve is installed from its source."""
    return f"run `pip install '.[{extra}]'` in the ct2serve source folder"
