"""The manual's examples, page by page, in a folder that holds the demo's files.

A Python block is run whole; of a shell block, the lines that start with `likewise`. A block after
`<!-- not run -->` is left out.
"""

import re
import shlex
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from likewise.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page):
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        if not block[1] and block[2] in ("python", "sh"):
            yield block[2], block[3], text.count("\n", 0, block.start(3))


def run_command(line):
    words = shlex.split(line, comments=True)[1:]
    if ">" not in words:
        return main(words)
    with Path(words[-1]).open("w", encoding="utf-8") as file, redirect_stdout(file):
        return main(words[:-2])


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("README.md").write_text("The reader has one of their own.")
    assert main(["demo", "-o", "."]) == 0
    names = {}
    for language, code, lines_before in examples(page):
        if language == "python":
            exec(compile("\n" * lines_before + code, page, "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("likewise "):
                assert not line.startswith(("likewise serve", "likewise demo --serve")), (
                    "this would never end"
                )
                assert run_command(line) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
