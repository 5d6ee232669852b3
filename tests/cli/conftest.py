import os
import sys

import pexpect
import pytest
from click.testing import CliRunner

from sgmlstore.cli.group import sgmlstore
from tests.cli.slow import slow_url  # noqa: F401
from tests.manual import manual_file, manual_url  # noqa: F401


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SGMLSTORE_DB", raising=False)

    def run(*arguments, status=0, input=None):
        result = CliRunner().invoke(sgmlstore, list(map(str, arguments)), input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def terminal(tmp_path):
    """Starts a command in a pseudo-terminal of 24 lines and 80 columns."""
    children = []

    def start(*arguments, **variables):
        environment = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
        environment |= {
            "TERM": "xterm",
            "PROMPT_TOOLKIT_NO_CPR": "1",
            "SGMLSTORE_HISTORY": str(tmp_path / "history"),
            "PAGER": "cat",
            **variables,
        }
        command = ["-m", "sgmlstore", *map(str, arguments)]
        child = pexpect.spawn(
            sys.executable, command, cwd=tmp_path, env=environment, encoding="utf-8", timeout=30
        )
        children.append(child)
        return child

    yield start
    for child in children:
        child.close(force=True)
