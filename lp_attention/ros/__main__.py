"""`python -m lp_attention.ros NAME [--ros-args ...]` runs one node with no workspace."""

import sys

from lp_attention.ros.main import EXECUTABLES, main

if sys.argv[1:2] not in ([name] for name in EXECUTABLES):
    sys.exit(f"Name one of {', '.join(EXECUTABLES)}, and then any --ros-args.")
sys.exit(main(sys.argv[1], sys.argv[2:]))
