"""`python -m mobility_core` is the `mobility` command, for when that is not on the path."""

import sys

from mobility_core.cli import main

sys.exit(main())
