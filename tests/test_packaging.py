"""An editable install finds every folder, so only this notices one that a wheel would lack."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_every_folder_of_the_package_is_listed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    files = (file for pattern in ("*.py", "*.js") for file in (ROOT / "sgmlstore").rglob(pattern))
    folders = {".".join(file.parent.relative_to(ROOT).parts) for file in files}
    assert folders - set(listed) == set()
