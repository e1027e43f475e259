"""Runs the manual's commands and snippets.

A comment on the line before a block says what to do with it: `file: NAME` saves it, `output` holds it
against what the block before printed, `output of: COMMAND` against that, and `not run: WHY` skips it.
A command exits 0 unless it ends in `# exit N`.
"""

import contextlib
import io
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from strategies import ROOT

from ordcheck.cli import run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def command(line):
    program, *arguments = shlex.split(line, comments=True)
    wanted = int(match[1]) if (match := re.search(r"# exit (\d+)", line)) else 0
    if program == "ordcheck":
        assert run(arguments) == wanted, line
    else:
        assert program == "python", line
        done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
        assert done.returncode == wanted, done.stderr
        print(done.stdout)


def printed(action, *arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        action(*arguments)
    return output.getvalue()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    for folder in ("models", "proofs", "docs", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    namespace, output = {}, ""
    for note, language, body in BLOCK.findall(page.read_text(encoding="utf-8")):
        kind, _, argument = note.partition(": ")
        if kind == "file":
            (tmp_path / argument).write_text(body, encoding="utf-8")
        elif kind.startswith("output"):
            lines = (printed(command, argument) if argument else output).splitlines()
            for line in body.splitlines():
                assert line == "…" or any(other.startswith(line) for other in lines), "\n".join(
                    [line, *lines]
                )
        elif kind != "not run" and language == "sh":
            output = "".join(printed(command, line) for line in body.replace("\\\n", "").splitlines())
        elif kind != "not run" and language == "python":
            for extra in re.findall(r"^(?:import|from) (gymnasium|dask|distributed)", body, re.MULTILINE):
                pytest.importorskip(extra)
            output = printed(exec, body, namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#\s]+)(?:#([^)]*))?\)", page.read_text(encoding="utf-8")
    ):
        assert (page.parent / target).exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", (page.parent / target).read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
