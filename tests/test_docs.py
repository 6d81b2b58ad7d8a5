"""Runs every Python block of the README and the docs, and follows their links."""

import re
import subprocess
import sys

import pytest

from support import PAGES, ROOT

# A block is a camera script, unless a comment before it says "pc" or "pytest", or names a board.
BLOCK = re.compile(r"(?:<!-- runs: ([\w-]+) -->\n)?```python\n(.*?)```", re.DOTALL)
# deploy/test_guide.py runs the first kind. The second needs TensorFlow or PyTorch.
ELSEWHERE = ("guide", "by-hand")
BLOCKS = [
    pytest.param(*block, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, block in enumerate(BLOCK.findall(page.read_text()), 1)
    if block[0] not in ELSEWHERE
]


@pytest.mark.parametrize("where, code", BLOCKS)
def test_block_runs(where, code, tmp_path):
    (tmp_path / "test_block.py").write_text(code)
    before = {"": ["-m", "mlcam", "run", "--frames", "2"], "pc": [], "pytest": ["-m", "pytest"]}
    on_a_board = [*before[""], "--board", where]
    command = [sys.executable, *before.get(where, on_a_board), "test_block.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", (ROOT / "README.md").read_text(), re.M))
    assert linked == {page.name for page in ROOT.glob("docs/*.md")}
