"""Types of flags that several commands take."""

import argparse


def up_to_100(text: str) -> float:
    """A score or a percentage."""
    try:
        if 0 <= float(text) <= 100:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 100")
