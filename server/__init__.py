"""The translation server. It imports no training framework."""

import logging

logging.getLogger("ct2serve").addHandler(logging.NullHandler())  # only `serve` keeps a log
