"""The manual's links resolve, and it names every public name and option."""

import re

import pytest

from harness import api, libc, numbers
from harness.cli import twinrun

from .support import ROOT

PAGES = {path: path.read_text("utf-8") for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


def anchors(path):
    headings = re.findall(r"^#+ (.*)", PAGES[path], re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_resolve(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (file, anchor)


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in PAGES[ROOT / "README.md"]] == ["README.md"]


def test_every_public_name_and_option_is_documented():
    code = " ".join(each for text in PAGES.values() for each in re.findall(r"```.*?```|`.*?`", text, re.DOTALL))
    names = {name for module in (api, libc, numbers) for name in module.__all__}
    for name, command in twinrun.commands.items():
        names |= {name, *(flag for each in command.params for flag in each.opts if flag.startswith("-"))}
    assert names - set(re.findall(r"[\w-]+", code)) == set()
