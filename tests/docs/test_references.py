"""What the pages say of the repository is true of it."""

import re
import tomllib

import pytest

from tests import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=[page.name for page in PAGES])


def anchors_in(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_each_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors_in(target), f"{name}#{anchor}"


@each_page
def test_each_path_in_the_repository_exists(page):
    paths = re.findall(r"`((?:bench|console|core|tcss|tests|tools)/[\w./-]*)`", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("package", ["core", "console"])
def test_the_table_of_packages_is_the_layers_contract(package):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    contracts = project["tool"]["importlinter"]["contracts"]
    (layers,) = (c["layers"] for c in contracts if c.get("containers") == [f"bouncer.{package}"])
    section = (ROOT / "docs/architecture.md").read_text().split(f"### `{package}/`")[1]
    rows = re.findall(r"(?m)^\| (`.*?`) \|", section.partition("\n#")[0])
    assert [row.replace("`", "").replace(", ", " | ") for row in rows] == layers


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"(?m)^\| \[.*?\]\(docs/(.*?)\)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}
