"""`python -m ct2serve.cli` is the `ct2serve` command."""

import sys

from ct2serve.cli.main import main

sys.exit(main())
