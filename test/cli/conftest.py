import json
from types import SimpleNamespace

import pytest

from lp_attention.cli.main import main


@pytest.fixture
def command(capfd):
    """Runs a command line. What C libraries print is captured too."""

    def run(*words):
        status = main([str(word) for word in words])
        out, err = capfd.readouterr()
        records = [json.loads(line) for line in out.splitlines()] if "--json" in words else None
        return SimpleNamespace(status=status, out=out, errors=err.splitlines(), records=records)

    return run
