"""The manual's examples, run as a reader would run them."""

import doctest
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The workbench's example runs until it is stopped; tests/web starts that server.
RUNNABLE = [
    page
    for page in PAGES
    if page.name != "workbench.md" and re.search("^```(console|pycon)", page.read_text("utf-8"), re.MULTILINE)
]


def commands_in(text):
    """Each command of the `console` blocks, with the output shown under it."""
    blocks = "".join(re.findall(r"^```console\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", blocks, re.MULTILINE)


def output_of(command):
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    done = subprocess.run(
        command, shell=True, env=os.environ | {"PATH": path}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    # Whether this note comes depends on the machine.
    return re.sub(".*the DTD .* was not found.*\n", "", done.stdout.decode().replace("\r\n", "\n"))


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_examples_give_what_the_page_shows(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SGMLSTORE_DB", raising=False)
    commands = commands_in(page.read_text("utf-8"))
    for command, shown in commands:
        got = output_of(command)
        assert doctest.OutputChecker().check_output(shown, got, doctest.ELLIPSIS), f"{command}\n{got}"
    python = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert not python.failed
    assert commands or python.attempted


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
