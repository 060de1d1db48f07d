import re

import pytest

from bouncer.core.config.schema import json_schema
from bouncer.core.policy.rules import RULES
from tests import ROOT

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


def _keys(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
        yield from _keys(list(schema.values()))
    elif isinstance(schema, list):
        for inner in schema:
            yield from _keys(inner)


def test_every_key_is_documented():
    page = (ROOT / "docs/configuration.md").read_text()
    in_code = " ".join(re.findall(r"`([^`\n]+)`", page))
    keys = set(_keys(json_schema())) - set(RULES)
    assert "max_mib" in keys
    assert keys - set(re.findall(r"[\w-]+", in_code)) == set()
