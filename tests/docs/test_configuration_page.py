import re

import pytest

from bouncer.core.config.schema import json_schema
from bouncer.core.policy.rules import RULES
from tests import ROOT

SCHEMA = json_schema()
PAGE = (ROOT / "docs/configuration.md").read_text()
HEADINGS = {
    "rules": "Your own rules",
    "permissions": "Paths",
    "allowlist": "The allowlist",
    "mcp": "MCP tools",
    "profiles": "Profiles",
    "levels": "Levels",
    "agents": "Profiles",
}
"""The sections that have a heading. Any other has a row in the table under Keys."""
EXAMPLES = [
    pytest.param(example, id=f"{page.name}-{number}")
    for page in sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")])
    for number, example in enumerate(re.findall(r"(?s)```toml\n(.*?)```", page.read_text()))
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_each_example_loads_without_a_problem(setup, example):
    policy = setup.write(example)
    assert policy.problems == ()
    assert policy.origins


def keys_in(schema):
    """Yield the keys at any depth, but for those that repeat a whole section, as a profile's do."""
    if isinstance(schema, list):
        for inner in schema:
            yield from keys_in(inner)
    elif isinstance(schema, dict):
        if "$ref" in schema:
            yield from keys_in(SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]])
        for key, inner in schema.get("properties", {}).items():
            yield key
            if key not in HEADINGS:
                yield from keys_in(inner)
        yield from keys_in([inner for name, inner in schema.items() if name != "properties"])


def under(heading):
    return PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def words_in_code(text):
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", text))))


def text_about(section):
    if section in HEADINGS:
        return under(HEADINGS[section])
    rows = [line for line in under("Keys").splitlines() if line.startswith("|")]
    return "\n".join(row for row in rows if section in words_in_code(row.split("|")[1]))


def test_keys_are_found_at_any_depth():
    assert {"jev", "allow_at"} <= set(keys_in(SCHEMA["properties"]["auto"]))


@pytest.mark.parametrize("section", SCHEMA["properties"])
def test_every_key_is_documented_with_its_own_section(section):
    text = text_about(section)
    assert text
    keys = set(keys_in(SCHEMA["properties"][section])) - set(RULES)
    assert keys - words_in_code(text) == set()
