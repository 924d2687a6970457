"""Translation with no HTTP in it. The server, the command line and the Python API all call it."""

import logging

# The program that uses the core decides where its log goes.
logging.getLogger("ct2serve").addHandler(logging.NullHandler())
