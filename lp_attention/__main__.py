"""`python -m lp_attention` is the `lp_attention` command."""

import sys

from lp_attention.cli.main import main

sys.exit(main())
